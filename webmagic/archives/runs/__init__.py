"""Running a whole notebook in a new kernel, to record it and to prove that it replays."""
