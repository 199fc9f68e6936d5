"""What people do with stored results: verify, compare, pack, search within, and cite."""
