"""A PDF as Markdown: PDFium gives the characters, and liteparse the layout."""
