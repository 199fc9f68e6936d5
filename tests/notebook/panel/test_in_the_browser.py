import re

import ipywidgets
from playwright.sync_api import expect

from tests.support.checks import files_in
from tests.support.keys import KEY
from tests.support.lab import Lab, write_notebook
from tests.support.network import PASSWORD
from tests.support.replies import rows, tavily_results, tavily_usage

SECOND_KEY = "tvly-canary-second-fedcba98"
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
        press("Save Tavily key")
        expect(panel).to_contain_text("750 of 1,000 left")
        expect(panel).to_contain_text("In the vault")
        expect(key).to_be_hidden()
        assert key_used() == KEY
        for shade in ("dark", "light"):
            lab.theme(shade)
            lab.screenshot(tmp_path / f"panel-{shade}.png", panel)

        # By keyboard alone, from here to the new key.
        panel.get_by_role("button", name="Edit Tavily key").press("Enter")
        if not hasattr(ipywidgets.DOMWidget, "focus"):  # version 7 cannot move the focus
            expect(key).to_be_visible()
            key.focus()
        expect(key).to_be_focused()
        lab.page.keyboard.type(SECOND_KEY)
        lab.page.keyboard.press("Tab")
        expect(key).to_have_attribute("placeholder", re.compile("Entered"))
        expect(key).to_have_value("")
        lab.page.keyboard.press("Enter")
        expect(panel).to_contain_text("100 of 1,000 left")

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
