"""Plain files: objects named by their hash, cache refs, the audit, rests and archives."""
