"""HTML, from its tree to its main text, metadata and tables."""
