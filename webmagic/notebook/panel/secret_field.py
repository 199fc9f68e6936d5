"""Entering, replacing and deleting a secret, which never becomes widget state."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
import traitlets.log

from webmagic.admin.keys import delete_secret, save_secret
from webmagic.broker.session import Session
from webmagic.display.markup import element
from webmagic.errors import WebError
from webmagic.notebook.panel.widgets import (
    Note,
    box,
    button,
    label,
    set_content,
    show,
    styled,
    toned,
)
from webmagic.text import one_line

_ENTERED = "Entered: now press Save"

_secret_comms: set[str] = set()


def _is_harmless(record: logging.LogRecord) -> bool:
    if record.levelno > logging.DEBUG:
        return True
    message = record.getMessage()
    return not any(comm in message for comm in tuple(_secret_comms))


class _SecretField(widgets.Password):  # type: ignore[misc]
    """A stock Password is synced state, which reaches every client and the saved notebook."""

    def __init__(self, name: str, hint: str) -> None:
        super().__init__(description=name, placeholder=hint, continuous_update=False)
        self._hint = hint
        self._entered = ""
        # At DEBUG, these log every message that a widget receives.
        _secret_comms.add(self.model_id)
        for logger in (logging.getLogger("Comm"), traitlets.log.get_logger()):
            if isinstance(logger, logging.Logger):
                logger.addFilter(_is_harmless)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        if sync_data.get("value"):
            self._entered = sync_data["value"]
            self.send_state("value")  # which empties the browser's copy
            self.placeholder = _ENTERED

    def take(self) -> str:
        entered, self._entered = self._entered, ""
        self.placeholder = self._hint
        return entered


class SecretEditor:
    """The field and buttons for one secret in the vault. It lives as long as the panel."""

    def __init__(
        self,
        session: Callable[[], Session],
        name: str,
        title: str,
        hint: str,
        note: Note,
        changed: Callable[[], None],
    ) -> None:
        self._session = session
        self._name = name
        self._note = note
        self._changed = changed
        self._source: str | None = None
        self._step: str | None = None  # "edit" or "delete", while one is under way
        self._field = styled(_SecretField(title, hint), "input", "unlabelled")
        self._where = label("", "grow")
        self._save = button("Save", title, self._on_save)
        self._edit = button("Edit", title, lambda: self._begin("edit"))
        self._delete = button("Delete", title, lambda: self._begin("delete"))
        self._confirm = button("Confirm", f"deleting {title}", self._on_delete, "danger")
        self._cancel = button("Cancel", f"changing {title}", lambda: self._begin(None))
        buttons = (self._save, self._edit, self._delete, self._confirm, self._cancel)
        self.widget = box(self._field, self._where, *buttons, style="cell")

    def show(self, source: str | None) -> None:
        self._source = source
        step = self._step if source else None
        typing, settled = not source or step == "edit", source and not step
        place = one_line("In the vault" if source == "vault" else f"In {source}")
        where = element("span", place, class_="wm-dim", title=place)
        set_content(self._where, toned("Delete for good?", "bad") if step == "delete" else where)
        self._delete.disabled = source != "vault"
        for part, visible in (
            (self._field, typing),
            (self._save, typing),
            (self._where, not typing),
            (self._edit, settled),
            (self._delete, settled),
            (self._confirm, step == "delete"),
            (self._cancel, step),
        ):
            show(part, visible)

    def _begin(self, step: str | None) -> None:
        self._step = step
        self._field.take()
        self._note.say(None)
        self.show(self._source)
        # The button that had the keyboard's focus has just been hidden.
        onward = {"edit": self._field, "delete": self._cancel, None: self._edit}[step]
        if hasattr(onward, "focus"):  # since ipywidgets 8
            onward.focus()

    def _on_save(self) -> None:
        self._finish(lambda: save_secret(self._session().home, self._name, self._field.take()))

    def _on_delete(self) -> None:
        self._finish(lambda: delete_secret(self._session().home, self._name))

    def _finish(self, change: Callable[[], str | None]) -> None:
        try:
            caveat = change()
        except WebError as error:
            self._note.say(str(error), "bad")
        else:
            self._step = None
            self._note.say(caveat, "warn")
            self._changed()
