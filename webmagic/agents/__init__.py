"""Searching and reading, as tools for a language model."""
