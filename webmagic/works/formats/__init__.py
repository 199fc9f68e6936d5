"""Reading and writing the files that list works. `supported` names the formats."""
