"""Putting the panel together, and keeping it true to the files."""

from __future__ import annotations

import threading
from importlib import resources
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from markupsafe import Markup

from webmagic.admin.provider_status import provider_statuses
from webmagic.broker.runtime.context import Context
from webmagic.config.keys import PROXY
from webmagic.display.markup import element
from webmagic.errors import WebError, hide_traceback
from webmagic.frames.full_table import FullTable
from webmagic.notebook.panel import forms
from webmagic.notebook.panel.controls import Controls
from webmagic.notebook.panel.labels import GROUPS, grouped
from webmagic.notebook.panel.provider_row import ProviderRow
from webmagic.notebook.panel.secret_field import SecretEditor
from webmagic.notebook.panel.static_summary import static_summary
from webmagic.notebook.panel.widgets import Note, box, button, heading, label, styled

if TYPE_CHECKING:
    from webmagic.api import Web

_TABS = ("Providers", "Domains and cache", "Proxy and permissions", "Usage")
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_COUNTDOWN_SECONDS = 5


@hide_traceback
def settings_panel(web: Web) -> Panel:
    panel = Panel(web)
    if shell := get_ipython():
        # A cell may change a setting or start a cooldown. Only the newest panel follows.
        hooks = shell.events.callbacks["post_run_cell"]
        hooks[:] = [hook for hook in hooks if not isinstance(getattr(hook, "__self__", 0), Panel)]
        shell.events.register("post_run_cell", panel.refresh)
    return panel


class Panel(widgets.VBox):  # type: ignore[misc]
    """The settings widget. It lives until it is closed, and keeps no settings of its own.

    The kernel's thread and background threads both call `refresh`, which takes a lock.
    """

    # In ipywidgets 7 this would take the place of `_repr_mimebundle_`.
    _ipython_display_ = None
    _countdown: threading.Timer | None = None

    def __init__(self, web: Web) -> None:
        first = provider_statuses(Context(web.session.home))  # raises for a broken config.toml
        self._web = web
        self._showing = threading.RLock()
        self._saved, self._error_note, proxy_note = Note(), Note(), Note()
        self._controls = controls = Controls(web, self._on_saved)
        self._rows = {
            name: ProviderRow(web, status, controls, self.refresh) for name, status in first.items()
        }
        hint = "socks5://user:password@host:1080"
        self._proxy = SecretEditor(
            lambda: web.session, PROXY, "proxy address", hint, proxy_note, self.refresh
        )
        self._usage = label("", "usage")
        providers = []
        for group, members in grouped(first).items():
            providers.append(heading(group, GROUPS[group]))
            providers += [self._rows[one.provider.name].widget for one in members]
        pages = (
            providers,
            forms.searching(controls),
            forms.network(controls, self._proxy.widget, proxy_note),
            [heading("Requests", "counted on this machine; no cost is estimated"), self._usage],
        )
        self._tabs = styled(widgets.Tab([box(*page, style="page") for page in pages]), "tabs")
        for index, title in enumerate(_TABS):
            self._tabs.set_title(index, title)
        self._tabs.observe(self.refresh, "selected_index")
        top = box(
            label(element("span", "Web settings", role="heading", aria_level=2), "title"),
            self._saved.widget,
            button("Reload", "settings and quotas", self._on_reload),
            style="top",
        )
        css = resources.files(__package__).joinpath("panel.css").read_text(encoding="utf-8")
        style = label(element("style", Markup(css)), "hidden")
        super().__init__(
            [style, top, self._error_note.widget, forms.choosers(controls), self._tabs]
        )
        styled(self, "panel")
        self.refresh()

    def refresh(self, *_: object) -> None:
        """Show what the files say now. Nothing is saved."""
        with self._showing:
            context = Context(self._web.session.home)
            try:
                self._show(context)
                load_error = context.settings.load_error
            except WebError as error:
                load_error = error
            self._error_note.say(str(load_error or ""), "bad")

    def close(self) -> None:
        if self._countdown:
            self._countdown.cancel()
        super().close()

    def _show(self, context: Context) -> None:
        self._controls.show(context.settings)
        self._proxy.show(context.keys.source(PROXY))
        now = provider_statuses(context)
        for name, row in self._rows.items():
            row.show(now[name])
        if self._tabs.selected_index == _TABS.index("Usage"):  # a long audit is slow to count
            usage = self._web.usage().rename(columns=lambda name: name.replace("_", " "))
            self._usage.value = FullTable(usage)._repr_html_()
        if self._countdown:
            self._countdown.cancel()
        if left := [one.cooldown.seconds_left for one in now.values() if one.cooldown]:
            self._countdown = threading.Timer(min(_COUNTDOWN_SECONDS, *left), self.refresh)
            self._countdown.daemon = True
            self._countdown.start()

    def _on_saved(self, name: str) -> None:
        self._saved.say(f"Saved {name}")
        self.refresh()

    def _on_reload(self) -> None:
        self._saved.say(None)
        self.refresh()
        for row in self._rows.values():
            row.load_quota()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return {**static_summary(Context(self._web.session.home)), _WIDGET_VIEW: view}
