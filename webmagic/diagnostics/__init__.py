"""Providers, their keys and their quotas, checked for the panel and for `doctor`."""
