"""Parsing HTML into blocks."""
