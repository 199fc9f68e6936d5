"""A page's title, authors, date and identifiers."""
