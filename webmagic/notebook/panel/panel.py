"""The panel's end in the kernel: it does what the browser asks, and says how things stand."""

from __future__ import annotations

import threading
from importlib import resources
from typing import TYPE_CHECKING, Any

import anywidget
from IPython.core.getipython import get_ipython
from IPython.display import display
from markupsafe import Markup

from webmagic.config.folders import file_version
from webmagic.diagnostics.key_entry import delete_secret, save_secret
from webmagic.errors import WebError, hide_traceback
from webmagic.frames.full_table import FullTable
from webmagic.frames.views.markup import element
from webmagic.notebook.panel.findings import Findings
from webmagic.notebook.panel.pages import describe, reworded
from webmagic.notebook.panel.static_summary import WITHOUT_PANEL, static_summary

if TYPE_CHECKING:
    from webmagic.web import Web

_POLL_SECONDS = 1


def _resource(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


@hide_traceback
def settings_panel(web: Web) -> Panel:
    """Return a new panel. Running a cell again leaves the last one behind, so that is closed."""
    web.session.home.settings_files.load()  # raises for a broken config.toml
    shell = get_ipython()
    assert shell
    for hook in list(shell.events.callbacks["post_run_cell"]):
        if isinstance(older := getattr(hook, "__self__", None), Panel):
            older.close()
    return Panel(web, shell)


class Panel(anywidget.AnyWidget):
    """The settings widget. It lives until the next one is made, or the extension is unloaded.

    It has no synced state but its code, since that state reaches every client and the saved
    notebook. Requests and views travel as messages. Any thread may send a view.
    """

    _esm = _resource("panel.js")
    _css = _resource("panel.css")

    def __init__(self, web: Web, shell: Any) -> None:
        self._web = web
        self._shell = shell
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._findings = Findings(web, self._send_view, self._lock)
        self._watcher = threading.Thread(target=self._watch, name="webmagic-files", daemon=True)
        self._is_usage_open = False
        self._is_counting_down = False
        super().__init__()
        self.on_msg(self._on_request)
        shell.events.register("post_run_cell", self._after_cell)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            # A new list, since the shell may be going through the old one.
            hooks = self._shell.events.callbacks
            hooks["post_run_cell"] = [h for h in hooks["post_run_cell"] if h != self._after_cell]
            super().close()

    def _on_request(self, _: object, request: dict[str, Any], buffers: list[memoryview]) -> None:
        with self._lock:
            if not self._watcher.ident:  # only now is it known that a browser is there
                self._watcher.start()
            self._is_usage_open = bool(request.get("usage"))
            reply = {"id": request["id"]}
            try:
                reply["caveat"] = reworded(self._carry_out(request, buffers) or "")
            except WebError as error:
                reason = str(error).replace(f"{request.get('name')}: must", "it must")
                reply["refusal"] = reworded(reason.removeprefix(f"{request.get('name')}: "))
            self._send_view(reply, usage=self._is_usage_open)

    def _carry_out(self, request: dict[str, Any], buffers: list[memoryview]) -> str | None:
        """Do it, and return any caveat."""
        home, name = self._web.session.home, request.get("name", "")
        match request["action"]:
            case "set":
                # This raises for a broken config.toml, under which nothing saved would hold.
                home.settings_files.load()
                if isinstance(value := request["value"], str):
                    home.settings_files.save_typed(name, value, request.get("shown"))
                else:
                    home.settings_files.save({name: value})
            case "save_secret":
                # It comes as a buffer, because a message's content is logged at DEBUG.
                return save_secret(home, name, b"".join(buffers).decode())
            case "delete_secret":
                return delete_secret(home, name)
            case "test":
                self._findings.test(name)
            case "reload":
                self._findings.forget()
        return None

    def _send_view(self, reply: dict[str, Any] | None = None, *, usage: bool = False) -> None:
        with self._lock:
            if self._closed.is_set():
                return
            try:
                view = describe(self._web.session.context(), self._findings)
                self._is_counting_down = view["is_counting_down"]
                if usage:  # only when it is in sight, as a long audit is slow to count
                    table = self._web.usage().rename(columns=lambda name: name.replace("_", " "))
                    view["usage"] = FullTable(table)._repr_html_()
            except WebError as error:
                view = {"error": reworded(str(error))}
            self.send({"view": view | {"version": self._settings_version()}, **(reply or {})})

    def _settings_version(self) -> str:
        home = self._web.session.home
        paths = (home.settings_files.config_path, home.settings_files.state_path, home.vault.path)
        return str([file_version(path) for path in paths])

    def _after_cell(self, *_: object) -> None:
        if self._watcher.ident:
            self._send_view(usage=self._is_usage_open)

    def _watch(self) -> None:
        """Follow what other kernels change, and what time changes."""
        seen = None
        while not self._closed.wait(_POLL_SECONDS):
            store = self._web.session.home.store
            paths = (store.cooldowns.folder, *store.audit.files())
            now = [self._settings_version(), *map(file_version, paths)]
            if self._after_cell not in self._shell.events.callbacks["post_run_cell"]:
                self.close()  # the extension was unloaded
            elif now != seen or self._is_counting_down:
                seen = now
                self._send_view()
            elif self._shell.displayhook.exec_result is not None:
                # A cell is running. This sign of life spares it the browser's asking for one,
                # which would set off the shell's end-of-cell hooks, such as Matplotlib's.
                self.send({})

    def _ipython_display_(self, **_: Any) -> None:
        # An output of its own, since a widget that cannot be drawn cannot say so.
        style = element("style", Markup(_resource("fallback.css")))
        line = element("div", style + WITHOUT_PANEL, class_="wm-fallback")
        display({"text/html": str(line), "text/plain": ""}, raw=True)
        data, metadata = self._repr_mimebundle_() or ({}, {})
        display(data | static_summary(self._web.session.context()), metadata=metadata, raw=True)
