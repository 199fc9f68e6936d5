"""Word and Excel files, which are zips of XML parts."""
