"""The small widgets that the panel is made of, in ipywidgets 7 and 8 alike."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
from markupsafe import Markup

from webmagic.frames.views.markup import element, join, text


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(f"wm-{name}")
    return widget


def box(*children: Any, style: str) -> Any:
    return styled(widgets.Box(children), style)


def label(content: str = "", *classes: str) -> Any:
    widget = styled(widgets.HTML(), "label", *classes)
    set_content(widget, content)
    return widget


def set_content(widget: Any, content: str) -> None:
    """Change what a label shows. Anything but `Markup` is escaped."""
    widget.value = str(text(content))


def button(verb: str, subject: str, action: Callable[[], None], *classes: str) -> Any:
    """Make a button that reads "Test" to the eye, and "Test Bing" to a screen reader."""
    name = f"{verb} {subject}"
    made = styled(widgets.Button(description=name, tooltip=name), "button", *classes)
    made.on_click(lambda _: action())
    return made


def set_class(widget: Any, name: str, present: object) -> None:
    (widget.add_class if present else widget.remove_class)(f"wm-{name}")


def show(widget: Any, visible: object) -> None:
    set_class(widget, "hidden", not visible)


def focus(widget: Any) -> None:
    if hasattr(widget, "focus"):  # since ipywidgets 8
        widget.focus()


def toned(message: str, tone: str) -> Markup:
    return element("span", text(message), class_=f"wm-{tone}")


def heading(title: str, note: str = "") -> Any:
    name = element("span", title, role="heading", aria_level=3)
    return label(name + " " + toned(note, "dim"), "heading")


def in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name="webmagic-panel", daemon=True).start()


class Note:
    """A place for messages, which takes no room until there is one. Any thread may use it.

    It holds one message about each subject, so that clearing one never wipes another.
    """

    def __init__(self, *classes: str) -> None:
        self.widget = label("", "note", "hidden", *classes)
        self._lines: dict[str, Markup] = {}
        self._lock = threading.Lock()

    def say(self, message: str | None, tone: str = "dim", *, about: str = "") -> None:
        role = "alert" if tone == "bad" else "status"
        with self._lock:
            self._lines[about] = (
                element("div", toned(message, tone), role=role) if message else Markup()
            )
            set_content(self.widget, join(self._lines.values()))
            show(self.widget, any(self._lines.values()))
