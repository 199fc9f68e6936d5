"""One HTML file that shows a manuscript's citations beside their sources, and holds the zip."""
