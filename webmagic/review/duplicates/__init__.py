"""Which records are the same work, and merging them."""
