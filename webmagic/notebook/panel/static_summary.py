"""What stands in for the panel where there is no widget front end."""

from __future__ import annotations

import pandas as pd
from markupsafe import Markup

from webmagic.broker.runtime.context import Context
from webmagic.diagnostics.provider_status import provider_statuses
from webmagic.frames.full_table import FullTable
from webmagic.frames.views import markup
from webmagic.notebook.panel.labels import grouped, status_of

WITHOUT_PANEL = (
    "If there is no panel, run this cell again. To save a key without one, run "
    '`import webmagic; webmagic.set_key("tavily")`, which prompts for it. '
    "webmagic.settings() and webmagic.configure() show and change the rest."
)


def static_summary(context: Context) -> dict[str, str]:
    settings = context.settings
    lead = (
        f"Search with {settings['search.provider']} ({settings['permissions.search']}), "
        f"fetch with {settings['fetch.provider']} ({settings['permissions.fetch']}), "
        f"proxy mode {settings['proxy.mode']}."
    )
    rows = {
        one.provider.name: (group.lower(), status_of(one).words.lower(), one.key_source)
        for group, members in grouped(provider_statuses(context)).items()
        for one in members
    }
    index = pd.Index(list(rows), name="provider")
    table = FullTable(list(rows.values()), index=index, columns=["group", "status", "key from"])
    html = [lead, Markup(table._repr_html_() or "")]
    return {
        "text/plain": f"{lead}\n\n{table!r}\n\n{WITHOUT_PANEL}",
        "text/html": str(markup.wrapper(markup.join(map(markup.line, html)))),
    }
