"""Reading the files that databases and reference managers export."""
