"""A document's tables as DataFrames."""
