"""Reading the files that a user names: what they cite, ask for and open."""
