"""A view made of ready pieces."""

from __future__ import annotations

from markupsafe import Markup

from webmagic.frames.views.markup import join, note
from webmagic.frames.views.view import View
from webmagic.frames.views.view import extent as extent
from webmagic.frames.views.view import has_only as has_only
from webmagic.text import strip_controls


class StaticView(View):
    """A view that is already written out."""

    def __init__(self, markup: Markup, lines: list[str], notes: list[str]) -> None:
        self._markup, self._lines, self._notes = markup, lines, notes

    def html(self) -> Markup:
        return self._markup + join(map(note, self._notes))

    def plain(self) -> str:
        return strip_controls("\n".join([*self._lines, *self._notes]))
