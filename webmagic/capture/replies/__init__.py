"""A reply on its way from a server to an archive, or from an archive to a client."""
