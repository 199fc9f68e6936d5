"""Lets the settings, quota and doctor tables that 0.3.0 pickled load."""

from webmagic.frames.full_table import FullTable as WholeTable

__all__ = ["WholeTable"]
