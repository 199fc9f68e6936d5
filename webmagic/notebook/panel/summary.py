"""What stands in for the panel where there is no widget front end."""

from __future__ import annotations

import pandas as pd

from webmagic.broker.context import Context
from webmagic.broker.standing import standings
from webmagic.frames import markup
from webmagic.frames.whole import WholeTable
from webmagic.notebook.panel.wording import grouped, status_of

_HOW = "Without widgets, use webmagic.settings(), configure(), set_key(), quota() and doctor()."


def static_summary(context: Context) -> dict[str, str]:
    settings = context.settings
    lead = (
        f"Search with {settings['search.provider']} ({settings['permissions.search']}), "
        f"fetch with {settings['fetch.provider']} ({settings['permissions.fetch']}), "
        f"proxy mode {settings['proxy.mode']}."
    )
    rows = {
        one.provider.name: (group.lower(), status_of(one).words.lower(), one.key_source)
        for group, members in grouped(standings(context)).items()
        for one in members
    }
    index = pd.Index(list(rows), name="provider")
    table = WholeTable(list(rows.values()), index=index, columns=["group", "status", "key from"])
    html = [markup.text(lead), table._repr_html_() or "", markup.dim(markup.text(_HOW))]
    return {
        "text/plain": f"{lead}\n\n{table!r}\n\n{_HOW}",
        "text/html": markup.wrapper("".join(map(markup.line, html))),
    }
