"""Asking the user, when there is one."""

from __future__ import annotations

import getpass
import sys
import threading


def typed_answer(prompt: str, *, hidden: bool = False) -> str | None:
    """Return what was typed, or None at once when nobody can answer."""
    if (ipython := sys.modules.get("IPython")) and hasattr(ipython.get_ipython(), "kernel"):
        # Another thread's prompt belongs to no cell, and would wait unseen for ever.
        attended = threading.current_thread() is threading.main_thread()
    else:
        # A script's piped input is its data, not an answer.
        attended = sys.stdin is not None and sys.stdin.isatty()
    if not attended:
        return None
    try:
        return getpass.getpass(prompt) if hidden else input(prompt)
    except (EOFError, OSError, NotImplementedError):  # the last is what nbconvert's kernel raises
        return None
