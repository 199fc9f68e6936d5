"""Widgets that each show one setting, and save it when it is changed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets

from webmagic.config.settings import Settings
from webmagic.errors import WebError
from webmagic.notebook.panel.widgets import Note, styled
from webmagic.urls import mask

if TYPE_CHECKING:
    from webmagic.api import Web


class Controls:
    """Makes the widgets, and keeps them true to the settings in force."""

    def __init__(self, web: Web, saved: Callable[[str], None]) -> None:
        self._web = web
        self._saved = saved
        self._widgets: dict[str, Any] = {}
        self._in_force: dict[str, Any] = {}

    def switch(self, name: str, title: str, note: Note) -> Any:
        return self._bind(name, styled(widgets.Checkbox(indent=False), "switch"), title, note)

    def choice(self, name: str, title: str, options: Sequence[str], note: Note) -> Any:
        return self._bind(name, styled(widgets.Dropdown(options=options), "input"), title, note)

    def number(self, name: str, title: str, note: Note) -> Any:
        return self._bind(name, styled(widgets.IntText(), "input"), title, note)

    def words(self, name: str, title: str, hint: str, note: Note) -> Any:
        field = widgets.Text(placeholder=hint, continuous_update=False)
        return self._bind(name, styled(field, "input"), title, note)

    def show(self, settings: Settings) -> None:
        for name, widget in self._widgets.items():
            # Text that was refused stays, to be fixed, until the setting itself changes.
            if self._in_force.get(name) != settings[name]:
                self._in_force[name] = settings[name]
                widget.value = _as_typed(settings[name])

    def _bind(self, name: str, widget: Any, title: str, note: Note) -> Any:
        widget.description = title
        widget.observe(lambda _: self._on_change(name, note), "value")
        self._widgets[name] = widget
        return widget

    def _on_change(self, name: str, note: Note) -> None:
        widget, in_force = self._widgets[name], self._in_force[name]
        value = widget.value
        if isinstance(in_force, list):
            value = value.replace(",", " ").replace(";", " ").split()
        if value != in_force:
            try:
                self._web.configure({name: value})
            except WebError as error:
                is_text = isinstance(widget, widgets.Text)
                # A password in a refused URL must not linger as widget state.
                widget.value = mask(widget.value) if is_text else in_force
                if is_text:
                    widget.add_class("wm-refused")
                note.say(f"Not saved. {error}", "bad")
                return
            del self._in_force[name]  # so that it is shown again, in its normal form
            self._saved(name)
        if "wm-refused" in widget._dom_classes or value != in_force:
            widget.remove_class("wm-refused")
            note.say(None)


def _as_typed(value: Any) -> Any:
    return ", ".join(value) if isinstance(value, list) else value
