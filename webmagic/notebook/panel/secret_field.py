"""Entering, replacing and deleting a secret, which never becomes widget state."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

import ipywidgets as widgets
import traitlets.log

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.home import Home
from webmagic.config.keys import PROXY
from webmagic.config.schema import GENERAL
from webmagic.diagnostics.key_entry import delete_secret, save_secret
from webmagic.errors import WebError
from webmagic.frames.views.markup import element
from webmagic.notebook.panel.widgets import (
    Note,
    box,
    button,
    focus,
    label,
    set_content,
    show,
    styled,
    toned,
)
from webmagic.text import one_line

_STAND_INS = range(0xE000, 0xF900)  # Unicode's private use area

_secret_comms: set[str] = set()


def _is_harmless(record: logging.LogRecord) -> bool:
    if record.levelno > logging.DEBUG:
        return True
    message = record.getMessage()
    return not any(comm in message for comm in tuple(_secret_comms))


class _SecretField(widgets.Password):  # type: ignore[misc]
    """A stock Password is synced state, which reaches every client and the saved notebook.

    This one keeps the text in the kernel, and sends back a stand-in for each character. The field
    shows dots either way, so the user can leave it, come back and go on editing.
    """

    def __init__(self, name: str, hint: str) -> None:
        super().__init__(description=name, placeholder=hint, continuous_update=False)
        self._characters: dict[str, str] = {}  # by stand-in
        # At DEBUG, these log every message that a widget receives.
        _secret_comms.add(self.model_id)
        for logger in (logging.getLogger("Comm"), traitlets.log.get_logger()):
            if isinstance(logger, logging.Logger):
                logger.addFilter(_is_harmless)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        if "value" in sync_data:
            self.value = "".join(map(self._stand_in_for, sync_data["value"]))
            self.send_state("value")  # even if it is unchanged, to replace the browser's copy

    def take(self) -> str:
        entered = "".join(self._characters.get(one, one) for one in self.value)
        self.value, self._characters = "", {}
        return entered

    def _stand_in_for(self, character: str) -> str:
        if character in self._characters:
            return character
        if len(self._characters) == len(_STAND_INS):
            return "\N{REPLACEMENT CHARACTER}"  # no key is so long, and saving refuses this
        stand_in = chr(_STAND_INS[len(self._characters)])
        self._characters[stand_in] = character
        return stand_in


class Circumstances(NamedTuple):
    """What bears on a request made with one secret. It is for comparing, and holds no secret."""

    own: object = None  # the secret, and its provider's settings
    shared: object = None  # the proxy and the permissions


def circumstances(context: Context, name: str) -> Circumstances:
    settings, keys = context.settings, context.keys

    def secret(owner: str) -> object:
        return keys.source(owner), keys.problem(owner) is None and hash(keys.reveal(owner))

    general = [settings[one] for one in GENERAL if one.startswith(("proxy.", "permissions."))]
    own = None if name == PROXY else settings.provider(name)
    return Circumstances((secret(name), own), (secret(PROXY), general))


class SecretEditor:
    """The field and buttons for one secret in the vault. It lives as long as the panel."""

    def __init__(
        self,
        home: Home,
        name: str,
        title: str,
        hint: str,
        note: Note,
        reword: Callable[[object], str],
        edited: Callable[[str | None], None],
    ) -> None:
        self._home = home
        self._name = name
        self._title = title
        self._note = note
        self._reword = reword
        self._edited = edited
        self._source: str | None = None
        self._circumstances = Circumstances()
        self._step: str | None = None  # "edit" or "delete", while one is under way
        self.field = styled(_SecretField(title, hint), "input", "unlabelled")
        self._where = label("", "grow")
        self._save = button("Save", title, self._on_save)
        self._edit = button("Edit", title, lambda: self._begin("edit"))
        self._delete = button("Delete", title, lambda: self._begin("delete"))
        self._confirm = button("Confirm", f"deleting {title}", self._on_delete, "danger")
        self._cancel = button("Cancel", f"changing {title}", lambda: self._begin(None))
        buttons = (self._save, self._edit, self._delete, self._confirm, self._cancel)
        self.widget = box(self.field, self._where, *buttons, style="cell")

    @property
    def has_unsaved_text(self) -> bool:
        return bool(self.field.value)

    def show(self, context: Context, *, afresh: bool = False) -> None:
        now = circumstances(context, self._name)
        if afresh or now != self._circumstances:
            self._say(None)
        self._circumstances, self._source = now, context.keys.source(self._name)
        if not self._source:
            self._step = None
        elif self.has_unsaved_text:  # another panel has saved one meanwhile
            self._step = "edit"
        problem = context.keys.problem(self._name)
        self._note.say(self._reword(problem or ""), "bad", about="stored secret")
        self._draw()

    @property
    def _is_typing(self) -> bool:
        return not self._source or self._step == "edit"

    def _draw(self) -> None:
        source, step = self._source, self._step
        place = f"In {place_of(source or '')}"
        where = element("span", place, class_="wm-dim", title=place)
        set_content(self._where, toned("Delete for good?", "bad") if step == "delete" else where)
        self._delete.disabled = source != "vault"
        for part, visible in (
            (self.field, self._is_typing),
            (self._save, self._is_typing),
            (self._where, not self._is_typing),
            (self._edit, source and not step),
            (self._delete, source and not step),
            (self._confirm, step == "delete"),
            (self._cancel, step),
        ):
            show(part, visible)

    def _begin(self, step: str | None) -> None:
        self._step = step
        self.field.take()
        self._say(None)
        self._draw()
        self._pass_focus_on()

    def _on_save(self) -> None:
        if self._is_typing:  # or it is a second click, made before the first was answered
            self._finish(
                lambda: save_secret(self._home, self._name, self.field.take()), self._title
            )

    def _on_delete(self) -> None:
        if self._step == "delete":
            self._finish(lambda: delete_secret(self._home, self._name), None)

    def _finish(self, change: Callable[[], str | None], saved: str | None) -> None:
        try:
            caveat = change()
        except WebError as error:
            self._edited(None)
            self._say(error, "bad")
        else:
            self._step = None
            self._edited(saved)
            self._say(caveat, "warn")
        self._pass_focus_on()

    def _pass_focus_on(self) -> None:
        """The button that had the keyboard's focus may have just been hidden."""
        if self._is_typing:
            focus(self.field)
        else:
            focus(self._cancel if self._step else self._edit)

    def _say(self, message: object, tone: str = "dim") -> None:
        self._note.say(self._reword(message or ""), tone, about="edit")


def place_of(source: str) -> str:
    return "the vault" if source == "vault" else one_line(source)
