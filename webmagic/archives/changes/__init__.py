"""Finding what has changed on the web since it was stored."""
