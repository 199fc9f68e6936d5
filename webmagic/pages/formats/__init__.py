"""The document formats: a registry, and one module for each."""
