"""Widgets that each show one setting, and save it when it is changed."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets as widgets

from webmagic.config.settings import Settings, SettingsFiles
from webmagic.config.typed_values import to_text
from webmagic.errors import WebError
from webmagic.notebook.panel.labels import for_the_panel
from webmagic.notebook.panel.widgets import Note, set_class, styled
from webmagic.text.urls import mask


class Controls:
    """Makes one panel's widgets for settings, and keeps them true to the settings in force.

    `edited` gets the title of what was saved, or None after a refusal. `lock` is the panel's.
    """

    def __init__(
        self, files: SettingsFiles, edited: Callable[[str | None], None], lock: threading.RLock
    ) -> None:
        self._files = files
        self._edited = edited
        self._lock = lock
        self._controls: dict[str, _Control] = {}

    def add(
        self, name: str, title: str, note: Note, hint: str = "", choices: Sequence[str] = ()
    ) -> Any:
        """Return the widget that suits the setting's declaration."""
        setting = self._files.declaration(name)
        assert setting
        if isinstance(setting.default, bool):
            widget = styled(widgets.Checkbox(indent=False), "switch")
        elif choices or setting.choices:
            widget = styled(widgets.Dropdown(options=choices or setting.choices), "input")
        else:
            # Numbers too, as IntText drops what it dislikes, and so makes 15 of "1.5".
            widget = styled(widgets.Text(placeholder=hint, continuous_update=False), "input")
        widget.description = title
        self._controls[name] = control = _Control(name, widget, note)
        widget.observe(lambda _: self._on_change(control), "value")
        return widget

    def show(self, settings: Settings, *, drop_refused: bool = False) -> None:
        for name, control in self._controls.items():
            # Text that was refused stays, to be fixed, until the setting itself changes.
            files_fixed = control.files_were_broken and not settings.load_error
            if drop_refused or files_fixed or control.in_force != settings[name]:
                control.show(settings[name])

    def is_refused(self, name: str) -> bool:
        return name in self._controls and self._controls[name].refused

    def reword(self, message: object) -> str:
        titles = {name: control.widget.description for name, control in self._controls.items()}
        return for_the_panel(str(message), titles)

    def _on_change(self, control: _Control) -> None:
        with self._lock:
            value = control.widget.value
            if value == control.displayed:
                return
            if control.refused and value == to_text(control.name, control.in_force):
                control.show(control.in_force)
                return
            try:
                self._save(control, value)
                control.show(self._files.load()[control.name])
            except WebError as error:
                reason = str(error).removeprefix(f"{control.name}: ")
                reason = reason.replace(", without quotes", "").removesuffix(" Correct that value.")
                lead = "Not saved: it" if reason.startswith("must ") else "Not saved:"
                control.refuse(f"{lead} {self.reword(reason)}")
                self._edited(None)
            else:
                self._edited(control.widget.description)

    def _save(self, control: _Control, value: Any) -> None:
        control.files_were_broken = True
        # This raises for a broken config.toml, under which nothing saved would come into force.
        control.files_were_broken = bool(self._files.load().load_error)
        if control.is_text:
            shown = control.in_force if isinstance(control.in_force, list) else None
            self._files.save_typed(control.name, value, shown)
        else:
            self._files.save({control.name: value})


class _Control:
    """One setting's widget, and what the kernel last put in it."""

    def __init__(self, name: str, widget: Any, note: Note) -> None:
        self.name = name
        self.widget = widget
        self.is_text = isinstance(widget, widgets.Text)
        self.in_force: Any = None
        self.displayed = widget.value
        self.refused = False
        self.files_were_broken = False  # so the refusal was no fault of the value
        self._note = note

    def show(self, in_force: Any) -> None:
        self.in_force, self.files_were_broken = in_force, False
        self._display(to_text(self.name, in_force) if self.is_text else in_force, None)

    def refuse(self, message: str) -> None:
        # A password in a refused URL must not linger as widget state.
        self._display(mask(self.widget.value) if self.is_text else self.in_force, message)

    def _display(self, value: Any, refusal: str | None) -> None:
        self.displayed = value  # first, so that the observer knows it for no edit
        self.widget.value = value
        self.refused = self.is_text and bool(refusal)
        set_class(self.widget, "refused", self.refused)
        self._note.say(refusal, "bad", about=self.name)
