"""Deleting from the store and from archives, always by a plan that is shown first."""
