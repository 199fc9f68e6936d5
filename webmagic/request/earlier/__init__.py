"""How 0.3.0 and 0.4.0 identified requests, which is how their recordings are still found.

Their archives hold digests of what these rules made, so nothing here can change.
"""
