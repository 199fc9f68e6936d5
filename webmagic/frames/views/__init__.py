"""How tables and status lines look, in HTML and in a terminal."""
