"""Records notebooks/sample, and saves the notebooks' outputs: `python -m notebooks.recording`."""
