"""Find the tables on a page, and read them back from the Markdown."""
