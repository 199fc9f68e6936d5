"""Checking that archives and cited hashes are intact."""
