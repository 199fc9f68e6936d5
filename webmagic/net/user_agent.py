"""The one name that webmagic gives for itself."""

from __future__ import annotations

from webmagic import __version__


def user_agent(contact: str = "") -> str:
    details = "; ".join(filter(None, ["Jupyter extension", "Python httpx", contact]))
    return f"webmagic/{__version__} ({details})"
