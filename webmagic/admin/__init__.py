"""Keys, quotas and the health of providers: what the panel and `doctor` show."""
