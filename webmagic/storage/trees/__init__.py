"""Reading the files of a store or an archive, from a folder or a zip."""
