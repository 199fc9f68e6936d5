"""What the user typed or passed, checked for syntax alone."""
