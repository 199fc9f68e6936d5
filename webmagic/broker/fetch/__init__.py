"""Fetch: reading a URL directly or through a hosted reader."""
