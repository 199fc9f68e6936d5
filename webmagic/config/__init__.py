"""Where things are kept, the settings in force, and the secrets."""
