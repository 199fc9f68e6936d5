"""Search engines that are read from their result pages, and SearXNG."""
