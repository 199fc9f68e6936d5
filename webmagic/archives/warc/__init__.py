"""Exporting an archive's pages as WARC 1.1, the format that libraries keep."""
