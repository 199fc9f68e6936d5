"""Make paragraphs, headings and lists of the words that are in no table."""
