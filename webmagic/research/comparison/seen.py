"""The snapshots that an archive or a document stands for, as a table that `changes` takes."""

from __future__ import annotations

import pandas as pd

from webmagic.broker.session import Session
from webmagic.research.archives.holdings import holdings_of
from webmagic.research.papers.sources import implied_archives, read_sources
from webmagic.storage.snapshot import is_snapshot


def seen_in(session: Session, path: str) -> tuple[Session, pd.DataFrame]:
    """Return an archive's pins or a document's citations, and a session that resolves them."""
    sources = read_sources(session.home, [path])
    archives = sources.archives or implied_archives(session, sources)
    session = session._replace(archive=archives[0] if archives else None)
    if sources.archives:
        pins = (holding.recording for holding in holdings_of(archives[0]))
        hashes = [one.hash for one in pins if one.role != "failure"]
    else:
        located = [session.locate(citation.typed) for citation in sources.citations]
        hashes = [digest for objects, digest in located if is_snapshot(objects, digest)]
    return session, pd.DataFrame({"hash": list(dict.fromkeys(hashes))})
