"""Providers that only fetch."""
