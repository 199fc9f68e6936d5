"""A stored page, to be read whole."""

from __future__ import annotations

from typing import Any

import pandas as pd

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError
from webmagic.frames.passages_table import is_markdown
from webmagic.frames.views.page_view import PageView
from webmagic.request.operations.fetch import FetchSnapshot
from webmagic.request.typed.pasted_hashes import hashes_given
from webmagic.text import count, one_line

_GIVE = "Give a fetched page's hash, or its row, as in show(pages.loc[0])."


def show(session: Session, hash_or_row: Any) -> PageView:
    snapshot = session.snapshot(_hash_of(hash_or_row))
    if not isinstance(snapshot, FetchSnapshot):
        cause = f"That is the hash of a {snapshot.kind}, which lists pages and holds none."
        raise WebError(Code.INVALID_INPUT, cause, "Fetch the row's url, and show that.")
    if snapshot.error:
        raise snapshot.error.exception()
    if not snapshot.text:
        is_file = snapshot.status == "ok"
        why = "it is a file" if is_file else snapshot.error_text or snapshot.status
        cause = f"No text of {one_line(snapshot.subject, 120)} was read ({why})."
        fix = "webmagic.open gives its bytes." if is_file else "See its row's notice."
        raise WebError(Code.INVALID_INPUT, cause, fix)
    return PageView(snapshot, is_markdown=is_markdown(snapshot))


def _hash_of(given: Any) -> str:
    if isinstance(given, pd.DataFrame):
        if len(given) != 1:
            cause = f"show takes one page, and the table has {count(len(given), 'row')}."
            raise WebError(Code.INVALID_INPUT, cause, _GIVE)
        given = given.iloc[0]
    if not isinstance(given, str):
        given = given.get("hash") if isinstance(given, dict) else getattr(given, "hash", None)
    hashes = hashes_given(given) if isinstance(given, str) else []
    if len(hashes) != 1:
        raise WebError(Code.INVALID_INPUT, "show needs one hash, or a row that has one.", _GIVE)
    return hashes[0]
