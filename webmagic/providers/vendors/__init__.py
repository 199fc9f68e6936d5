"""Commercial search and fetch APIs."""
