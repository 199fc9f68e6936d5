"""Search: the provider chain, pagination and result rows."""
