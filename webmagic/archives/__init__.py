"""What an archive holds, and packing it for others."""
