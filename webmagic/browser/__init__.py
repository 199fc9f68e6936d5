"""Fetching a page with a browser on this machine, so that its scripts run."""
