"""Tab completion of flags, their values and the slash commands."""

from __future__ import annotations

import re
from typing import Any

_MAGIC = re.compile(r"%(web_search|web_fetch|web_archive|web_verify)\s")
_SLASH = re.compile(r"\s*(?:\w+\s*=\s*)?(/w[\w-]*)")
_VALUE = re.compile(r"\s--([\w-]+)[ =]\s*(?:\S*,)?([\w-]*)$")
_FLAG = re.compile(r"\s(--[\w-]*)$")


def candidates(line: str) -> tuple[str, list[str]]:
    """Return the fragment before the cursor, and what it could become."""
    fragment, choices = "", []
    if slash := _SLASH.fullmatch(line):
        fragment, choices = slash[1], ["/web-refresh", "/web-usage"]
    elif magic := _MAGIC.search(line):
        from webmagic.notebook.flags import flags_of

        if flag := _FLAG.search(line):
            fragment, choices = flag[1], [f"--{name}" for name in flags_of(magic[1])]
        elif (value := _VALUE.search(line)) and (option := flags_of(magic[1]).get(value[1])):
            fragment, choices = value[2], _values(magic[1], option)
    return fragment, [choice for choice in choices if choice.startswith(fragment)]


def _values(magic: str, option: str) -> list[str]:
    from webmagic.notebook.flags import options_of
    from webmagic.providers import registry

    if option != "provider":
        return list(options_of(magic)[option].choices)
    return ["auto", *registry.names("search")] if magic == "web_search" else registry.names("fetch")


def install(shell: Any) -> None:
    from IPython.core import completer

    if not hasattr(completer, "context_matcher"):
        return  # IPython 7 has no way to complete a word with a hyphen in it

    def web_matcher(context: Any) -> Any:
        fragment, choices = candidates(context.text_until_cursor)
        return {
            "completions": [completer.SimpleCompletion(choice, type="param") for choice in choices],
            "matched_fragment": fragment,
            "suppress": bool(choices),
        }

    shell.Completer.custom_matchers.append(completer.context_matcher()(web_matcher))
