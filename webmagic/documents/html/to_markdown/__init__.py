"""Writing blocks as Markdown."""
