"""Real JupyterLab in Chromium. Its kernels inherit the environment as it is when it starts."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program

PATIENCE_MS = 90_000

_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/docmanager-extension/plugin": {"autosave": False},
    # Otherwise cells that are off the screen are not in the page.
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
    "@jupyter-widgets/jupyterlab-manager/plugin": {"saveState": True},
}
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_NOTEBOOK = "window.jupyterapp.shell.currentWidget"


def lightest_chromium():
    """The headless shell draws the same pages, and no window around them."""
    return shutil.which("chromium-headless-shell") or program("chromium")


def write_notebook(path, *cells):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    notebook.metadata["kernelspec"] = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)
    return path


class Lab:
    """`with Lab(folder) as lab`, then `lab.open("a.ipynb")`. `lab.page` is Playwright's page.

    Widget state is saved with notebooks, as that is the setting under which most can leak.
    """

    def __init__(self, folder, width=1200, height=900):
        self.folder = Path(folder)
        self._viewport = {"width": width, "height": height}
        self._token = secrets.token_hex(16)

    def __enter__(self):
        chromium = lightest_chromium()
        expect.set_options(timeout=PATIENCE_MS)
        with contextlib.ExitStack() as stack:
            self._private = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = self._start_server(stack)
            playwright = stack.enter_context(sync_playwright())
            browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
            stack.callback(browser.close)
            self.page = browser.new_page(viewport=self._viewport)
            self.page.set_default_timeout(PATIENCE_MS)
            self.url = self._address_of(server)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exc_info):
        self._cleanup.close()

    @property
    def log(self):
        """What the server and its kernels have printed."""
        return (self._private / "server.log").read_text(encoding="utf-8")

    def open(self, name):
        """Show a notebook on its own, and wait for its kernel."""
        self.page.goto(f"{self.url}lab/tree/{name}?reset&token={self._token}")
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
            "?.connectionStatus === 'connected'"
        )
        self.page.evaluate("window.jupyterapp.restored.then(() => jupyterapp.shell.collapseLeft())")
        self.page.evaluate(f"{_NOTEBOOK}.sessionContext.session.kernel.info.then(() => null)")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def open_instead(self, name):
        """Swap the open notebook for another, which spares loading JupyterLab again."""
        self.command("application:close-all")
        self.command("docmanager:open", path=name)
        self.page.wait_for_function(
            f"name => {_NOTEBOOK}?.context?.isReady && {_NOTEBOOK}.context.path === name", arg=name
        )

    def trust(self, name):
        """Sign a notebook, so that its outputs keep their styles and widgets when it is opened."""
        reply = self.page.request.post(f"{self.url}api/contents/{name}/trust?token={self._token}")
        assert reply.ok

    def command(self, name, **arguments):
        """Run one of JupyterLab's commands, and wait until it is done."""
        self.page.evaluate(
            "([name, args]) => window.jupyterapp.commands.execute(name, args).then(() => null)",
            [name, arguments],
        )

    def run_all(self):
        """Run every cell. Like the menu item, it stops at the first that raises."""
        self.command("notebook:run-all-cells")

    def run_cell(self, index):
        self.page.evaluate(f"{_NOTEBOOK}.content.activeCellIndex = {index}")
        self.command("notebook:run-cell")
        return self.output(index)

    def cell(self, index):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(index)

    def output(self, index):
        return self.cell(index).locator(".jp-Cell-outputArea")

    def errors(self):
        """Return the exceptions in the open notebook's outputs, as "name: message"."""
        cells = self.page.evaluate(f"{_NOTEBOOK}.model.toJSON().cells")
        outputs = (output for cell in cells for output in cell.get("outputs", ()))
        return [f"{one['ename']}: {one['evalue']}" for one in outputs if "ename" in one]

    def save(self):
        """Save the open notebook, and return its path."""
        self.page.evaluate(f"{_NOTEBOOK}.context.save()")
        return self.folder / self.page.evaluate(f"{_NOTEBOOK}.context.path")

    def theme(self, shade):
        """Switch to "light" or "dark"."""
        name = f"JupyterLab {shade.title()}"
        self.command("apputils:change-theme", theme=name)
        self.page.locator(f'body[data-jp-theme-name="{name}"]').wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")

    def screenshot(self, path, of=None):
        """Picture the window, or the locator `of`, which must fit in the window."""
        (of or self.page).screenshot(path=path, animations="disabled")

    def _start_server(self, stack):
        for plugin, values in _SETTINGS.items():
            path = self._private / "settings" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values), encoding="utf-8")
        folders = {
            "JUPYTER_CONFIG_DIR": "config",
            "JUPYTER_DATA_DIR": "data",
            "JUPYTER_RUNTIME_DIR": "runtime",
            "JUPYTERLAB_SETTINGS_DIR": "settings",
            "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        }
        environment = {name: str(self._private / folder) for name, folder in folders.items()}
        server = subprocess.Popen(
            [
                *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"),
                *("--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
                "--LabApp.extension_manager=readonly",
                "--ServerApp.jpserver_extensions=jupyter_lsp=False",
            ],
            cwd=self.folder,
            env=os.environ | environment | {"JUPYTER_TOKEN": self._token},
            stdin=subprocess.DEVNULL,
            stdout=stack.enter_context((self._private / "server.log").open("wb")),
            stderr=subprocess.STDOUT,
        )
        stack.callback(server.wait)
        stack.callback(server.terminate)  # on which it shuts its kernels down
        return server

    def _address_of(self, server):
        info = self._private / "runtime" / f"jpserver-{server.pid}.json"
        give_up = time.monotonic() + PATIENCE_MS / 1000
        while server.poll() is None and time.monotonic() < give_up:
            with contextlib.suppress(OSError, ValueError):
                running = json.loads(info.read_bytes())  # written before the server listens
                socket.create_connection(("127.0.0.1", running["port"])).close()
                return running["url"]
            time.sleep(0.05)
        raise RuntimeError(f"JupyterLab did not start:\n{self.log}")
