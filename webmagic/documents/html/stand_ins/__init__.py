"""Recognising a page that stands in for the one that was asked for."""
