"""The ids by which a review's records and works are known in sheets and screening tools."""

from __future__ import annotations

import hashlib
from collections import Counter

import pandas as pd

from webmagic.frames.validate import texts
from webmagic.request.typed.addresses import has_masked_secret

# Cells as a snapshot gives them, so that no later rule about addresses or titles changes an id.
_DIGESTED = ("url", "doi", "pmid", "title", "author", "year", "venue", "volume", "issue", "pages")


def given_ids(frame: pd.DataFrame) -> list[list[str]]:
    """Return the ids that each row has: its work's, and then those of the records merged in it."""
    cells = zip(texts(frame, "work_id"), texts(frame, "record_ids"), strict=True)
    # Without `work_id`, the user has dropped or cleared the id to have the row matched afresh.
    return [[own.strip(), *members.split()] if own.strip() else [] for own, members in cells]


def record_ids(frame: pd.DataFrame) -> list[list[str]]:
    """Return each row's ids, with a new one for a row that has none.

    Equal records are numbered as they were retrieved, whether or not they are one work, so that
    a later search can neither take an id away nor hand it to another record.
    """
    ids, times = given_ids(frame), retrieval_times(frame)
    given = {one for row in ids for one in row}
    taken = set(given)
    records = list(zip(*(texts(frame, name) for name in _DIGESTED), strict=True))
    fetched = texts(frame, "status")
    uses: Counter[str] = Counter()
    for row in sorted((at for at, own in enumerate(ids) if not own), key=times.__getitem__):
        digest = hashlib.sha256("\0".join(records[row]).encode(errors="replace")).hexdigest()
        new = plain = f"wk{digest[:12]}"  # the letters keep a spreadsheet from seeing a number
        while new in taken:
            uses[plain] += 1
            new = f"{plain}-{uses[plain] + 1}"
        taken.add(new)
        # An equal listing with an identifier is that record again, and follows a merge by hand.
        url, doi, pmid = records[row][:3]
        is_repeat = plain in given and (doi or pmid or (url and not has_masked_secret(url)))
        ids[row] = [new, plain] if is_repeat and not fetched[row] else [new]
    return ids


def retrieval_times(frame: pd.DataFrame) -> list[int]:
    """Return numbers that sort the rows by when they were retrieved, with unknown times last."""
    if "retrieved_at" not in frame.columns:
        return [0] * len(frame)
    times = pd.to_datetime(frame["retrieved_at"], utc=True, errors="coerce", format="ISO8601")
    return times.rank(method="dense", na_option="bottom").astype("int64").tolist()
