"""Reading the files that a user names: what they cite, quote, ask for and open."""
