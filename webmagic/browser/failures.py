"""The failures of a visit that the fetcher can get round."""

from webmagic.errors import WebError


class BrowserGone(WebError):
    """The browser or its driver has ended, so a new one may well work."""


class UnsizedFile(WebError):
    """Of a file that declares no length, Chromium does not say whether all of it came."""
