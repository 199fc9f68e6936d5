"""Snapshots to DataFrames, and how they display."""
