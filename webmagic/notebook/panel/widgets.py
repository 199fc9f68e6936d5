"""The small widgets that the panel is made of, in ipywidgets 7 and 8 alike."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from webmagic.display.markup import text


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(f"wm-{name}")
    return widget


def box(*children: Any, style: str) -> Any:
    return styled(widgets.Box(children), style)


def label(markup: str = "", *classes: str) -> Any:
    return styled(widgets.HTML(markup), "label", *classes)


def button(verb: str, subject: str, action: Callable[[], None], *classes: str) -> Any:
    """Make a button that reads "Test" to the eye, and "Test Bing" to a screen reader."""
    name = f"{verb} {subject}"
    made = styled(widgets.Button(description=name, tooltip=name), "button", *classes)
    made.on_click(lambda _: action())
    return made


def show(widget: Any, visible: object) -> None:
    (widget.remove_class if visible else widget.add_class)("wm-hidden")


def toned(message: str, tone: str) -> str:
    return f'<span class="wm-{tone}">{text(message)}</span>'


def heading(title: str, note: str = "") -> Any:
    markup = f'<span role="heading" aria-level="3">{text(title)}</span> {toned(note, "dim")}'
    return label(markup, "heading")


def in_background(work: Callable[[], None]) -> None:
    threading.Thread(target=work, name="webmagic-panel", daemon=True).start()


class Note:
    """A line for the outcome of an action. It takes no room until there is one."""

    def __init__(self) -> None:
        self.widget = label("", "note", "hidden")

    def say(self, message: str | None, tone: str = "dim") -> None:
        role = "alert" if tone == "bad" else "status"
        self.widget.value = f'<div role="{role}">{toned(message, tone)}</div>' if message else ""
        show(self.widget, message)
