"""RFC 3161 timestamps, which show that an archive's records existed by a certain time."""

WHAT_IT_PROVES = "A stamp proves that the records existed by then, not that a site served them."
