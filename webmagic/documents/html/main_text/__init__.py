"""Choosing a page's main content."""
