"""The panel in real JupyterLab, with widget state saved. All steps share one, to save time."""

import nbformat
from playwright.sync_api import expect

from tests.support.checks import files_in
from tests.support.keys import KEY, key_sent
from tests.support.lab import Lab, write_notebook
from tests.support.network import PASSWORD
from tests.support.replies import tavily_usage

OPENING = """\
%load_ext webmagic
%xmode Verbose
import logging; logging.basicConfig(level=logging.DEBUG, filename="debug.log")
log = get_ipython().kernel.log; log.setLevel(logging.DEBUG); log.handlers = logging.root.handlers"""
# Unlike a running cell, a slow callback holds the kernel in a way that nothing announces.
SLOW_WIDGET = """\
import ipywidgets, os, time
def hold(_):
    while not os.path.exists("released"): time.sleep(0.05)
slow = ipywidgets.Button(description="Hold"); slow.on_click(hold); slow"""
SESSION = "jupyterapp.shell.currentWidget.sessionContext"
UNANSWERED, NO_PANEL = "The kernel has not answered", "To save a key without one"
# The parts that reach past the edge of the cell.
CUT_OFF = """panel => {
    const edge = panel.closest(".jp-OutputArea-output").getBoundingClientRect().right;
    const parts = [panel, ...panel.querySelectorAll("button, input, select, span")];
    return parts.filter(one => one.getBoundingClientRect().right > edge + 1).map(e => e.outerHTML);
}"""


class Steps:
    def __init__(self, lab, web, server):
        self.lab, self.page, self.web, self.server = lab, lab.page, web, server
        self.panel = lab.output(1).locator(".wm-panel")
        self.no_panel = lab.output(1).locator(".wm-fallback")

    def draw(self):
        self.lab.run_cell(0)
        self.lab.run_cell(1)
        expect(self.field("Search with")).to_be_visible()
        expect(self.no_panel).to_be_hidden()

    def field(self, name):
        return self.panel.get_by_label(name, exact=True)

    def open_tab(self, name):
        self.panel.get_by_role("tab", name=name).click()

    def setting(self, name):
        return self.web.settings().loc[name, "value"]

    def saved_without_a_secret(self):
        saved = self.lab.save().read_text(encoding="utf-8")
        assert "canary" not in saved
        return saved

    def type_replace_and_delete_a_key(self):
        self.field("Tavily key").fill(KEY)
        self.field("Tavily key").blur()
        assert "AnyModel" in self.saved_without_a_secret()
        assert self.setting("providers.tavily.api_key") == "not set"
        self.field("Save Tavily key").dblclick(delay=100)
        expect(self.panel).to_contain_text("750 of 1,000 left")
        assert key_sent(self.web, self.server) == KEY

        self.field("Edit Tavily key").press("Enter")
        self.page.keyboard.insert_text(f"{KEY}-2")
        self.field("Test Tavily").click()
        expect(self.panel).to_contain_text("Not tested: save the Tavily key first")
        self.field("Tavily key").press("Enter")
        expect(self.field("Edit Tavily key")).to_be_focused()
        assert key_sent(self.web, self.server) == f"{KEY}-2"

        self.field("Delete Tavily key").click()
        self.field("Confirm deleting Tavily key").click()
        expect(self.field("Tavily key")).to_be_visible()
        assert self.setting("providers.tavily.api_key") == "not set"

    def change_settings(self):
        # As a command, x would cut the cell.
        self.field("Search with").press_sequentially("ex")
        expect(self.panel).to_contain_text("Exa is chosen, but has no key")
        expect(self.page.locator(".jp-Notebook .jp-CodeCell")).to_have_count(3)

        self.open_tab("Domains and cache")
        for name, typed in (("Keep searches", "168h"), ("Always deny", "<b>.test/path")):
            self.field(name).fill(typed)
            self.field(name).press("Enter")
            self.open_tab("Proxy and permissions")
        expect(self.field("Keep searches")).to_have_value("7 days")
        expect(self.panel.get_by_text("Not saved")).to_contain_text("<b>")
        expect(self.field("Always deny")).to_have_value("<b>.test/path")
        self.field("Reload settings and quotas").click()
        expect(self.field("Always deny")).to_have_value("")

        self.field("proxy address").fill(f"socks5://me:{PASSWORD}@127.0.0.1:9")
        self.field("Save proxy address").click()
        expect(self.panel).to_contain_text("socks5://127.0.0.1:9")
        expect(self.panel).to_contain_text("used only once")
        self.field("Proxy mode").select_option("custom")
        expect(self.panel).not_to_contain_text("used only once")
        self.web.configure({"proxy.mode": "direct"})
        expect(self.field("Proxy mode")).to_have_value("direct")
        self.open_tab("Usage")
        expect(self.panel.get_by_role("row").filter(has_text="tavily")).to_contain_text("2")

    def fit_a_narrow_window(self):
        self.page.set_viewport_size({"width": 550, "height": 1800})
        self.page.wait_for_function("document.querySelector('.wm-panel').offsetWidth < 550")
        for name in ("Domains and cache", "Proxy and permissions", "Usage", "Providers"):
            self.open_tab(name)
            assert self.panel.evaluate(CUT_OFF) == []

    def ask_a_kernel_that_does_not_answer(self, provider):
        self.open_tab("Providers")
        self.field(f"{provider} key").fill(KEY)
        self.field(f"{provider} key").press("Enter")
        self.open_tab("Proxy and permissions")
        before = self.setting("permissions.search")
        self.field("Searching").select_option("ask" if before == "deny" else "deny")
        expect(self.panel).to_contain_text(UNANSWERED)
        expect(self.field("Searching")).to_have_value(before)
        assert self.setting(f"providers.{provider.lower()}.api_key") == "not set"
        return self.saved_without_a_secret()

    def wait_for_a_busy_kernel(self):
        self.lab.run_cell(2).get_by_role("button", name="Hold").click()
        self.ask_a_kernel_that_does_not_answer("Exa")
        (self.lab.folder / "released").touch()
        expect(self.field("Searching")).to_have_value("deny")
        expect(self.panel).not_to_contain_text(UNANSWERED)
        assert self.setting("providers.exa.api_key") == "set"

    def lose_the_kernel(self):
        self.page.evaluate(f"{SESSION}.restartKernel()")
        self.ask_a_kernel_that_does_not_answer("Tavily")

        self.draw()
        self.page.evaluate(f"{SESSION}.shutdown()")
        self.lab.cell(0).locator(".cm-content").click()
        expect(self.panel).to_contain_text(UNANSWERED)  # though the panel was not touched
        return self.ask_a_kernel_that_does_not_answer("Tavily")

    def reopen_without_widget_state(self, saved):
        notebook = nbformat.reads(saved, 4)
        notebook.metadata.pop("widgets", None)
        nbformat.write(notebook, self.lab.folder / "copy.ipynb")
        self.lab.trust("copy.ipynb")
        self.lab.open_instead("copy.ipynb")
        expect(self.lab.output(1).get_by_text(NO_PANEL).first).to_be_visible()


def test_the_panel_from_a_first_key_to_a_lost_kernel(web, server, tmp_path):
    server.on("/tavily/usage", tavily_usage())
    write_notebook(tmp_path / "panel.ipynb", OPENING, "%web_settings", SLOW_WIDGET)

    with Lab(tmp_path, height=1400) as lab:
        received = []
        lab.page.on("websocket", lambda ws: ws.on("framereceived", lambda f: received.append(f)))
        lab.open("panel.ipynb")
        steps = Steps(lab, web, server)
        steps.draw()
        steps.type_replace_and_delete_a_key()
        steps.change_settings()
        steps.fit_a_narrow_window()
        steps.wait_for_a_busy_kernel()
        assert lab.errors() == []
        steps.reopen_without_widget_state(steps.lose_the_kernel())
        seen = [lab.log, str(received)]

    assert "750 of 1,000" in seen[-1]
    assert b"save_secret" in (tmp_path / "debug.log").read_bytes()
    seen += [path.read_bytes().decode("latin-1") for path in files_in(tmp_path)]
    assert not [secret for secret in (KEY[:11], PASSWORD) for text in seen if secret in text]
