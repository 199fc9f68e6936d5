"""Finding the quotations in what a user wrote, and the hashes cited for them."""
