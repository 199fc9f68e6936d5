"""Screening: the sheet that goes out, and the decisions that come back."""
