"""The paid providers' allowances as a table."""

from __future__ import annotations

import pandas as pd

from webmagic.broker.quota import allowances
from webmagic.broker.session import Session
from webmagic.frames.whole import WholeTable


def quota_frame(session: Session) -> pd.DataFrame:
    found = allowances(session)
    rows = [
        (remaining, limit, note, error and f"{error.code}: {error}")
        for remaining, limit, note, error in found.values()
    ]
    frame = WholeTable(
        rows,
        index=pd.Index(list(found), name="provider"),
        columns=["remaining", "limit", "note", "error"],
    )
    return frame.astype({"remaining": "Float64", "limit": "Float64"})
