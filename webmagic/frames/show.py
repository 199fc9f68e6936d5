"""A stored page, to be read whole."""

from __future__ import annotations

from typing import Any

from webmagic.broker.session import Session, no_page
from webmagic.errors import Code, WebError
from webmagic.frames.passages_table import is_markdown
from webmagic.frames.validate import hash_of
from webmagic.frames.views.page_view import PageView
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.text import one_line


def show(session: Session, hash_or_row: Any) -> PageView:
    snapshot = session.snapshot(hash_of(hash_or_row, "show"))
    if not isinstance(snapshot, FetchSnapshot):
        raise no_page(snapshot, "Fetch the row's url, and show that.")
    if snapshot.error:
        raise snapshot.error.exception()
    if not snapshot.text:
        is_file = snapshot.status == "ok"
        why = "it is a file" if is_file else snapshot.error_text or snapshot.status
        cause = f"No text of {one_line(snapshot.subject, 120)} was read ({why})."
        fix = "webmagic.open gives its bytes." if is_file else "See its row's notice."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    return PageView(snapshot, is_markdown=is_markdown(snapshot))
