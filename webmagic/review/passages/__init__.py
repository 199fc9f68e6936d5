"""Looking within fetched pages: ranked passages, and exact quotations."""
