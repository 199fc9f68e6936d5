"""Putting the panel together, and keeping it true to the files."""

from __future__ import annotations

import threading
from importlib import resources
from typing import TYPE_CHECKING, Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython
from IPython.display import display
from markupsafe import Markup

from webmagic.broker.runtime.context import Context
from webmagic.config.keys import PROXY
from webmagic.config.settings import Settings
from webmagic.diagnostics.provider_status import provider_statuses
from webmagic.errors import WebError, hide_traceback
from webmagic.frames.full_table import FullTable
from webmagic.frames.views.markup import element
from webmagic.notebook.panel import forms
from webmagic.notebook.panel.controls import Controls
from webmagic.notebook.panel.follower import Follower
from webmagic.notebook.panel.labels import GROUPS, grouped, warning_about
from webmagic.notebook.panel.provider_row import ProviderRow
from webmagic.notebook.panel.secret_field import SecretEditor
from webmagic.notebook.panel.static_summary import static_summary
from webmagic.notebook.panel.widgets import (
    Note,
    box,
    button,
    heading,
    label,
    set_class,
    styled,
    toned,
)

if TYPE_CHECKING:
    from webmagic.web import Web

_TABS = ("Providers", "Domains and cache", "Proxy and permissions", "Usage")
_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
_WAITING = "Waiting for the running cell. Nothing can be changed until it ends."
_NO_PROXY = "The proxy mode is custom, but it has no address, so nothing can be sent."
_RUN_AGAIN = "Run this cell again to see and change the web settings."


@hide_traceback
def settings_panel(web: Web) -> Panel:
    return Panel(web)


class Panel(widgets.VBox):  # type: ignore[misc]
    """The settings widget. It lives until it is closed or retired, and keeps no settings itself.

    The kernel's thread and background threads both call `refresh`, which takes a lock.
    """

    _follower: Follower | None = None

    def __init__(self, web: Web) -> None:
        home = web.session.home
        first = provider_statuses(Context(home))  # raises for a broken config.toml
        self._web = web
        self._showing = threading.RLock()
        self._settings: Settings | None = None
        self.is_counting_down = False
        self._saved, self._error_note = Note("saved"), Note()
        self._warnings, proxy_note = Note(), Note()
        self._controls = controls = Controls(home.settings_files, self._on_edited, self._showing)
        self._rows = {
            name: ProviderRow(web, status, controls, self._on_edited, self.refresh)
            for name, status in first.items()
        }
        hint = "socks5://user:password@host:1080"
        self._proxy = SecretEditor(
            home, PROXY, "proxy address", hint, proxy_note, controls.reword, self._on_edited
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
        self._tabs.observe(lambda _: self.refresh(), "selected_index")
        top = box(
            label(element("span", "Web settings", role="heading", aria_level=2), "title"),
            self._saved.widget,
            label(element("div", toned(_WAITING, "warn"), role="status"), "waiting"),
            button("Reload", "settings and quotas", self._on_reload),
            style="top",
        )
        style = element("style", _resource("panel.css"), onload=str(_resource("panel.js")))
        choosers = forms.choosers(controls, self._warnings)
        super().__init__(
            [label(style, "hidden"), top, self._error_note.widget, choosers, self._tabs]
        )
        styled(self, "panel", self.model_id)
        self.refresh()
        if shell := get_ipython():
            files = home.settings_files
            paths = [files.config_path, files.state_path, home.vault.path]
            self._follower = Follower(self, shell, [*paths, home.store.cooldowns.folder])
            self._follower.start()

    def refresh(self, *, afresh: bool = False, count_usage: bool = True) -> None:
        """Show what the files say now. `afresh` also drops old messages, and asks for quotas."""
        with self._showing:
            context = Context(self._web.session.home)
            try:
                self._show(context, afresh)
                # Only when it is in view, as a long audit is slow to count.
                if count_usage and self._tabs.selected_index == _TABS.index("Usage"):
                    usage = self._web.usage().rename(columns=lambda name: name.replace("_", " "))
                    self._usage.value = FullTable(usage)._repr_html_()
                load_error = context.settings.load_error
            except WebError as error:
                load_error = error
            self._error_note.say(self._controls.reword(load_error or ""), "bad")

    def set_waiting(self, waiting: bool) -> None:
        """Lock or unlock the panel. A busy kernel hears nothing from it until the cell ends."""
        # A key entered meanwhile would stay in the browser's widget state, which may be saved.
        for editor in filter(None, [self._proxy, *(row.key for row in self._rows.values())]):
            editor.field.disabled = waiting
        set_class(self, "busy", waiting)

    def retire(self) -> None:
        """Stop following the settings, and give way to the line that says to run the cell again."""
        if self._follower:
            self._follower.stop()
        styled(self, "retired")

    def close(self) -> None:
        if self._follower:
            self._follower.stop()
        super().close()

    def _show(self, context: Context, afresh: bool) -> None:
        settings, statuses = context.settings, provider_statuses(context)
        if afresh or settings is not self._settings:
            self._saved.say(None)
        self._settings = settings
        self._controls.show(settings, drop_refused=afresh)
        self._proxy.show(context, afresh=afresh)
        for name, row in self._rows.items():
            row.show(context, statuses[name], afresh=afresh)
        self.is_counting_down = any(one.cooldown for one in statuses.values())
        search = warning_about(settings["search.provider"], statuses)
        fetch = warning_about(settings["fetch.provider"], statuses)
        self._warnings.say(search, "warn", about="search")
        self._warnings.say(None if fetch == search else fetch, "warn", about="fetch")
        no_proxy = settings["proxy.mode"] == "custom" and not context.keys.source(PROXY)
        self._warnings.say(_NO_PROXY if no_proxy else None, "warn", about="proxy")

    def _on_edited(self, saved: str | None) -> None:
        with self._showing:
            self.refresh()
            self._saved.say(saved and f"Saved: {saved}")

    def _on_reload(self) -> None:
        self.refresh(afresh=True)

    def _ipython_display_(self, **_: Any) -> None:
        # An output of its own, since a reopened notebook may hold no widget to say it.
        style = element("style", Markup(_resource("stale.css").replace("PANEL", self.model_id)))
        line = element("div", style + _RUN_AGAIN, class_=f"wm-stale wm-stale-{self.model_id}")
        display({"text/html": str(line), "text/plain": ""}, raw=True)
        display(self._repr_mimebundle_(), raw=True)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        return {**static_summary(Context(self._web.session.home)), _WIDGET_VIEW: view}


def _resource(name: str) -> Markup:
    return Markup(resources.files(__package__).joinpath(name).read_text(encoding="utf-8"))
