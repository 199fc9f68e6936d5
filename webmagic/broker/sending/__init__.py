"""Sending one request: redirects, rate limits, redaction and its line in the audit."""
