"""How each operation is answered from the cache or from providers."""
