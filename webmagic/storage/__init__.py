"""Plain files: objects named by their hash, cache refs, the audit, cooldowns and archives."""
