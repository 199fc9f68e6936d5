"""Recording and replaying what other libraries send, and noticing what they send past us."""
