"""Answering the operations that take a file from the user, and send nothing."""
