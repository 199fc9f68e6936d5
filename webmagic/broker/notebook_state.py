"""What the notebook tells every web call in this process, whichever `Web` or thread makes it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

# Counts the cells that have begun, since the repeats of a request are numbered within each.
cell = 0

# In a kernel that `record` or `replay` started, its `KernelRun`.
run: Any = None

# True while a cell that opens with /web-refresh is running.
refresh = False

# Given a batch's report as it starts, returns the function to call whenever it changes.
watch: Callable[[Any], Callable[[], None] | None] | None = None

# Given a batch's report once it has ended, on the thread that ran it, adds its answers to the
# running cell's list. Whatever answers a request outside `pipeline.run` must call it too.
note_answers: Callable[[Any], None] | None = None
