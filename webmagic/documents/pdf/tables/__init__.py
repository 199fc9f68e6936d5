"""Find the tables on a page."""
