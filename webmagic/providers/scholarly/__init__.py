"""Scholarly catalogues."""
