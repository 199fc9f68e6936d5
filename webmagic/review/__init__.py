"""Tools for a literature review, which work on results that are already stored.

`works` merges duplicate rows, logs the searches and charts them by year. `passages` ranks the
passages of fetched pages, and `quotations` checks what is quoted. `citations` writes
bibliographies. Nothing here sends a request or changes a snapshot.
"""
