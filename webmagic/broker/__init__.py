"""The pipeline that serves search and fetch. It starts in `pipeline.py`."""
