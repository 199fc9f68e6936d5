"""Tools for a literature review. Nothing here sends a request or changes a snapshot."""
