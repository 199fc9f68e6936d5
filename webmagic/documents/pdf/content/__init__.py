"""What is on one page: its characters, words, lines and layout."""
