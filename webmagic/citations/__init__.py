"""What a manuscript cites, and whether its quotations are in their sources."""
