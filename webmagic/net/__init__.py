"""HTTP with deadlines, size caps, proxies and the public-address guard."""
