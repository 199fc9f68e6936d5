import re

import ipywidgets
import nbformat
from playwright.sync_api import expect

from tests.support.checks import files_in
from tests.support.keys import KEY
from tests.support.lab import Lab, write_notebook
from tests.support.network import PASSWORD
from tests.support.replies import rows, tavily_results, tavily_usage

SECOND_KEY = "tvly-canary-second-fedcba98"
CAN_MOVE_FOCUS = hasattr(ipywidgets.DOMWidget, "focus")  # since version 8
RUN_AGAIN = "Run this cell again to see and change the web settings."
OPENING = """\
%load_ext webmagic
%xmode Verbose
import logging; logging.basicConfig(level=logging.DEBUG, filename="debug.log")"""


def test_a_key_from_typing_to_deletion(web, server, microsocks, tmp_path):
    server.on("/tavily/search", tavily_results(rows()))
    server.on("/tavily/usage", lambda request: tavily_usage(250 if KEY in str(request) else 900))
    write_notebook(
        tmp_path / "panel.ipynb", OPENING, "%web_settings", "%web_search --refresh heat pump"
    )

    def setting(name):
        return web.settings().loc[name, "value"]

    with Lab(tmp_path, height=1400) as lab:
        received = []
        lab.page.on(
            "websocket",
            lambda socket: socket.on("framereceived", lambda data: received.append(data)),
        )
        lab.open("panel.ipynb")
        lab.run_cell(0)
        panel = lab.run_cell(1)
        key = panel.get_by_label("Tavily key", exact=True)

        def press(name, role="button"):
            panel.get_by_role(role, name=name, exact=True).click()

        def key_used():
            expect(lab.run_cell(2)).to_contain_text("heat pump 1")
            return server.received("/tavily/search")[-1].headers["authorization"].split()[1]

        press("Bing", "checkbox")
        expect(panel).to_contain_text("Switched off")
        assert setting("providers.bing.enabled") is False

        key.press_sequentially(KEY)
        assert KEY.encode() not in lab.save().read_bytes()
        panel.get_by_role("button", name="Save Tavily key").dblclick(delay=100)
        expect(panel).to_contain_text("750 of 1,000 left")
        expect(panel).to_contain_text("In the vault")
        expect(key).to_be_hidden()
        assert key_used() == KEY
        expect(panel).not_to_contain_text("is empty")

        # By keyboard alone, from here to the new key.
        panel.get_by_role("button", name="Edit Tavily key").press("Enter")
        if not CAN_MOVE_FOCUS:
            expect(key).to_be_visible()
            key.focus()
        expect(key).to_be_focused()
        lab.page.keyboard.type(SECOND_KEY[:14])
        lab.page.keyboard.press("Tab")
        expect(key).to_have_value(re.compile("^[^ -~]{14}$"))
        assert SECOND_KEY[:14].encode() not in lab.save().read_bytes()
        key.press("End")
        lab.page.keyboard.type(SECOND_KEY[14:])
        lab.page.keyboard.press("Enter")
        expect(panel).to_contain_text("100 of 1,000 left")
        if CAN_MOVE_FOCUS:
            expect(panel.get_by_role("button", name="Edit Tavily key")).to_be_focused()

        press("Proxy and permissions", "tab")
        panel.get_by_label("Proxy mode").select_option("custom")
        panel.get_by_label("proxy address", exact=True).fill(microsocks.address())
        press("Save proxy address")
        expect(panel.get_by_role("button", name="Edit proxy address")).to_be_visible()
        assert key_used() == SECOND_KEY
        assert microsocks.leaves_from in server.callers

        press("Usage", "tab")
        expect(panel.get_by_role("row").filter(has_text="tavily")).to_contain_text("2")

        press("Providers", "tab")
        press("Delete Tavily key")
        press("Confirm deleting Tavily key")
        expect(key).to_be_visible()
        expect(panel).not_to_contain_text("of 1,000 left")
        assert setting("providers.tavily.api_key") == "not set"

        assert b"PasswordModel" in lab.save().read_bytes()
        assert lab.errors() == []
        seen = [lab.log, lab.page.content(), str(received)]

    assert "750 of 1,000" in seen[-1]
    assert b"handle_msg" in (tmp_path / "debug.log").read_bytes()
    seen += [path.read_bytes().decode("latin-1") for path in files_in(tmp_path)]
    assert not [secret for secret in (KEY, SECOND_KEY, PASSWORD) for text in seen if secret in text]


# The parts that reach past the edge of the cell.
CUT_OFF = """panel => {
    const edge = panel.closest(".jp-OutputArea-output").getBoundingClientRect().right;
    const parts = [panel, ...panel.querySelectorAll("button, input, select, span, td, [role=tab]")];
    return parts.filter(one => one.getBoundingClientRect().right > edge + 1).map(e => e.outerHTML);
}"""
SESSION = "jupyterapp.shell.currentWidget.sessionContext"
CRASH = "import os; os._exit(1)"
UNTIL_RELEASED = "import os, time\nwhile not os.path.exists('released'): time.sleep(0.05)"


def test_typing_fitting_waiting_and_losing_the_kernel(web, tmp_path):
    """One JupyterLab for them all, as starting it is the slow part."""
    write_notebook(tmp_path / "panel.ipynb", "%load_ext webmagic", "%web_settings", UNTIL_RELEASED)

    with Lab(tmp_path, width=1100, height=1400) as lab:
        page = lab.page
        lab.open("panel.ipynb")
        lab.run_cell(0)
        output = lab.run_cell(1)
        panel, run_again = output.locator(".wm-panel"), output.get_by_text(RUN_AGAIN)

        def open_tab(name):
            tab = panel.get_by_role("tab", name=name)
            tab.click()
            expect(tab).to_have_attribute("aria-selected", "true")

        def only_says_run_again():
            expect(run_again).to_be_visible()
            expect(output).to_have_text(RUN_AGAIN, use_inner_text=True)

        # As commands, x would cut the cell and r would make it raw.
        panel.get_by_label("Search with").press_sequentially("exa")
        expect(panel).to_contain_text("Exa is chosen, but has no key")
        panel.get_by_label("Fetch with").select_option("jina")
        expect(panel).to_contain_text("Saved: Fetch with")
        panel.get_by_label("Fetch with").press_sequentially("direct")
        expect(panel.get_by_label("Fetch with")).to_have_value("direct")
        expect(page.locator(".jp-Notebook .jp-CodeCell")).to_have_count(3)
        expect(run_again).to_be_hidden()

        open_tab("Domains and cache")
        for name, typed in (("Keep searches", "24h"), ("Rows per query", "2.7")):
            panel.get_by_label(name).select_text()
            page.keyboard.type(f"{typed}\n")
        expect(panel).to_contain_text("Not saved: it must be a whole number")
        values = web.settings()["value"]
        assert values[["search.cache_seconds", "search.limit"]].tolist() == [86400, 10]
        web.configure({"search.exclude_domains": ["elsewhere.test"]})
        expect(panel.get_by_label("Never these domains")).to_have_value("elsewhere.test")

        for width, sidebar in ((700, "collapseLeft"), (1100, "expandLeft")):
            page.set_viewport_size({"width": width, "height": 1400})
            page.evaluate(f"jupyterapp.shell.{sidebar}()")
            for name in ("Domains and cache", "Proxy and permissions", "Usage", "Providers"):
                open_tab(name)
                assert panel.evaluate(CUT_OFF) == []

        page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex = 2")
        page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")
        expect(panel.get_by_text("Waiting for the running cell")).to_be_visible()
        key, switch = panel.locator("[type=password]").first, panel.locator("[type=checkbox]").first
        expect(key).to_be_disabled()
        switch.click(force=True)
        expect(switch).to_be_checked()
        (tmp_path / "released").touch()
        expect(key).to_be_enabled()
        expect(panel.get_by_text("Waiting for the running cell")).to_be_hidden()

        saved = nbformat.read(lab.save(), 4)
        page.evaluate(f"{SESSION}.restartKernel()")
        only_says_run_again()
        for ending in ("crash", "shutdown"):
            lab.run_cell(0)
            lab.run_cell(1)
            expect(panel).to_be_visible()
            if ending == "crash":
                page.evaluate(f"void {SESSION}.session.kernel.requestExecute({{code: '{CRASH}'}})")
                page.get_by_role("dialog").get_by_role("button").last.click()
            else:
                page.evaluate(f"{SESSION}.shutdown()")
            only_says_run_again()

        error = output.get_by_text("Error displaying widget")
        for name, hidden in (("with-state.ipynb", panel), ("without-state.ipynb", error)):
            nbformat.write(saved, tmp_path / name)
            lab.trust(name)
            lab.open(name)
            hidden.wait_for(state="attached")
            only_says_run_again()
            saved.metadata.pop("widgets", None)
