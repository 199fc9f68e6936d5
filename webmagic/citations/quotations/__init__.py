"""Checking quotations against the stored pages that they are said to come from."""
