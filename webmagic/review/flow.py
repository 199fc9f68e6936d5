"""How many works each stage of a review kept and removed."""

from __future__ import annotations

import base64
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from webmagic.broker.session import Session
from webmagic.errors import Code, WebError, warn
from webmagic.frames.provenance import held_snapshot, origins
from webmagic.frames.table import Table
from webmagic.frames.views.markup import element
from webmagic.frames.views.view import View, has_only
from webmagic.request.operations.search import SearchSnapshot
from webmagic.review import flow_diagram
from webmagic.review.duplicates.dedupe import require_works
from webmagic.review.screening import Found, label
from webmagic.storage.atomic_files import StrPath
from webmagic.text import count, one_line

COLUMNS = ("stage", "kept", "removed")
_FIRST_STAGES = ["Identification", "De-duplication"]
_OTHER_SOURCES = "other sources"


def flow(
    session: Session,
    hits: pd.DataFrame,
    stages: Mapping[str, pd.DataFrame] | None = None,
    *,
    titles: bool = True,
) -> Flow:
    require_works(hits, "flow")
    if not isinstance(stages := {} if stages is None else stages, Mapping):
        cause = f"flow takes its stages as a dict, not {type(stages).__name__}."
        fix = 'Name the table that each stage kept: {"Title and abstract": screened}'
        raise WebError(Code.INVALID_INPUT, cause, fix)
    found = Found(hits, titles=titles)
    sources = _records_by_source(session, hits, found)
    left = {work for row, work in zip(found.rows, found.works, strict=True) if not row.is_blank}
    kept = [sources.total(), len(left)]
    for stage, table in stages.items():
        require_works(table, f"The stage {stage!r}")
        entries = [works & left or works for works in found.trace(table, f"The stage {stage!r}")]
        if revived := [min(works) for works in entries if not works & left]:
            example = label(found.rows[found.works.index(revived[0])])
            raise WebError(
                Code.INVALID_INPUT,
                f"The stage {stage!r} has {count(len(revived), 'work')} that an earlier stage "
                f"removed, such as {example}.",
                "List the stages in order, and screen each from the one before.",
            )
        left = set().union(*entries)
        kept.append(len(entries))
    removed = [before - after for before, after in zip([kept[0], *kept], kept, strict=False)]
    table = Flow({"stage": [*_FIRST_STAGES, *map(str, stages)], "kept": kept, "removed": removed})
    table._sources = dict(sources)
    return table


def _records_by_source(session: Session, hits: pd.DataFrame, found: Found) -> Counter[str]:
    """Count each listing, and each work that no search listed. A fetch finds nothing new."""
    listings: Counter[tuple[str, str]] = Counter()
    unlisted, listed = set(), set()
    for row, work, row_origins in zip(found.rows, found.works, origins(hits), strict=True):
        for origin in row_origins:
            if origin.query or not (row.fetched or row.is_blank):
                listings[origin.provider or _OTHER_SOURCES, origin.hash] += 1
                listed.add(work)
            elif not row.is_blank:
                unlisted.add(work)
    sources: Counter[str] = Counter()
    absent = 0
    for (provider, digest), rows in listings.items():
        snapshot = held_snapshot(session, digest)
        retrieved = len(snapshot.rows) if isinstance(snapshot, SearchSnapshot) else rows
        sources[provider] += min(rows, retrieved)  # a table stacked twice was searched once
        absent += max(0, retrieved - rows)
    if absent:
        warn(
            f"The hits lack {count(absent, 'record')} that their searches retrieved, and the flow "
            "leaves those out. Pass all the hits, and make the filtered table a stage."
        )
    return sources + Counter({_OTHER_SOURCES: len(unlisted - listed)})


class _FlowView(View):
    frame: Flow

    def suits(self) -> bool:
        return bool(self.frame._diagram())

    def printed_rows(self) -> Iterator[str]:
        for at, (stage, kept, removed) in enumerate(self.frame.itertuples(index=False)):
            loss = f", {removed:,} removed" if at else ""
            yield f"{one_line(str(stage))}: {kept:,} kept{loss}"

    def drawn_body(self) -> Markup:
        diagram = self.frame._diagram()
        assert diagram
        # As an image, it survives the cleaning that a notebook gets before it is trusted.
        svg = base64.b64encode(flow_diagram.as_svg(diagram).encode()).decode()
        source, described = f"data:image/svg+xml;base64,{svg}", ". ".join(self.printed_rows())
        return element("img", src=source, alt=described, style="max-width:100%")


class Flow(Table):
    """The table that `flow` returns. It displays as a PRISMA-style diagram."""

    _views = (_FlowView,)
    _metadata = [*Table._metadata, "_sources"]  # noqa: RUF012
    _sources: Mapping[str, int] | None = None

    def savefig(self, path: StrPath, **options: Any) -> None:
        """Save the diagram as SVG or, with matplotlib and its `options`, as PDF, PNG and so on."""
        if not (diagram := self._diagram()):
            cause = "The table no longer has a flow's columns, or its counts no longer add up."
            raise WebError(Code.INVALID_INPUT, cause, "Save the table that flow returned.")
        target = Path(path).expanduser()
        is_svg = target.suffix.lower() == ".svg"
        if not (is_svg or find_spec("matplotlib")):
            cause = f"Saving {target.name} needs matplotlib, which is not installed."
            raise WebError(Code.INVALID_INPUT, cause, "Run %pip install matplotlib, or use .svg")
        try:
            if is_svg:
                target.write_text(flow_diagram.as_svg(diagram), encoding="utf-8")
            else:
                options.setdefault("dpi", 300)
                flow_diagram.as_figure(diagram).savefig(target, **options)
        except (OSError, ValueError) as error:
            cause = f"Cannot write {target}: {getattr(error, 'strerror', None) or error}."
            fix = "Name a .svg, .pdf or .png file in a writable folder."
            raise WebError(Code.INVALID_INPUT, cause, fix) from None

    def _diagram(self) -> flow_diagram.Diagram | None:
        if not has_only(self, COLUMNS) or len(self) < 2 or self.isna().any(axis=None):
            return None
        if not all(self[name].dtype.kind == "i" for name in COLUMNS[1:]):
            return None
        names, kept, removed = (self[name].tolist() for name in COLUMNS)
        drops = [before - after for before, after in zip([kept[0], *kept], kept, strict=False)]
        if removed != drops or names[:2] != _FIRST_STAGES:
            return None
        sources = self._sources if self._sources and sum(self._sources.values()) == kept[0] else {}
        return flow_diagram.lay_out([one_line(str(name)) for name in names[2:]], kept, sources)
