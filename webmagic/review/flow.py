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
from webmagic.errors import Code, WebError
from webmagic.frames.provenance import origins
from webmagic.frames.table import Table
from webmagic.frames.views.markup import element
from webmagic.frames.views.view import View, has_only
from webmagic.review import flow_diagram
from webmagic.review.decisions.values import STAGES
from webmagic.review.duplicates.dedupe import require_works
from webmagic.review.flow_diagram import Arm, Step, counted
from webmagic.review.identified import CHASING, OTHER_SOURCES, listings
from webmagic.review.prisma import Count, prisma_counts
from webmagic.review.prisma_layout import prisma_diagram
from webmagic.review.screening import Found, label
from webmagic.storage.atomic_files import StrPath
from webmagic.text import count, one_line

COLUMNS = ("stage", "kept", "removed")
_IDENTIFIED, _BLANK, _DISTINCT = "Identification", "Blank records", "De-duplication"


def flow(
    session: Session,
    hits: pd.DataFrame,
    stages: Mapping[str, pd.DataFrame] | None = None,
    *,
    previous: pd.DataFrame | None = None,
    titles: bool = True,
) -> Flow:
    require_works(hits, "flow")
    if stages is None and (previous is not None or set(STAGES) & set(hits.columns)):
        counts = prisma_counts(session, hits, previous, titles=titles)
        table = Flow(counts)
        table._counts = list(map(tuple, counts))
        return table
    if previous is not None:
        cause = "previous is for a table with decisions, and cannot go with stages."
        raise WebError(Code.INVALID_INPUT, cause, "Leave out the stages, and use add_decisions.")
    if not isinstance(stages := {} if stages is None else stages, Mapping):
        cause = f"flow takes its stages as a dict, not {type(stages).__name__}."
        fix = 'Name the table that each stage kept: {"Title and abstract": screened}'
        raise WebError(Code.INVALID_INPUT, cause, fix)
    for stage, kept_there in stages.items():
        require_works(kept_there, f"The stage {stage!r}")
    found = Found(hits, stages.values(), titles=titles)
    sources, blank = _records_by_source(session, hits, found)
    left = {work for row, work in zip(found.rows, found.works, strict=True) if not row.is_blank}
    names, kept = [_IDENTIFIED, _DISTINCT, *map(str, stages)], [sources.total(), len(left)]
    if blank:
        names.insert(1, _BLANK)
        kept.insert(1, kept[0] - blank)
    for stage, kept_there in stages.items():
        traced = found.trace(kept_there, f"The stage {stage!r}")
        entries = [works & left or works for works in traced]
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
    table = Flow({"stage": names, "kept": kept, "removed": removed})
    table._sources = dict(sources)
    return table


def _records_by_source(
    session: Session, hits: pd.DataFrame, found: Found
) -> tuple[Counter[str], int]:
    """Count each listing, and each work that no search listed; and the blank records among them."""
    records, unlisted, listed = [], set(), set()
    for row, work, row_origins in zip(found.rows, found.works, origins(hits), strict=True):
        for origin in row_origins:
            if origin.query or not (row.fetched or row.is_blank):  # a fetch finds nothing new
                records.append(origin)
                listed.add(work)
            elif not row.is_blank:
                unlisted.add(work)
    sources: Counter[str] = Counter()
    searches = listings(session, records).values()
    for one in searches:
        sources[one.other_method if one.other_method == CHASING else one.source] += one.records
    sources += Counter({OTHER_SOURCES: len(unlisted - listed)})
    return sources, sum(one.blank for one in searches)


class _FlowView(View):
    frame: Flow

    def suits(self) -> bool:
        return bool(self.frame._diagram())

    def printed_rows(self) -> Iterator[str]:
        if self.frame._counts:
            for arm, box, detail, n in self.frame._counts:
                yield f"  {detail}: {n:,}" if detail else f"{arm.capitalize()}, {box}: {n:,}"
            return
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
    """The table that `flow` returns. It displays as a diagram."""

    _views = (_FlowView,)
    _metadata = [*Table._metadata, "_sources", "_counts"]  # noqa: RUF012
    _counts: list[tuple[Any, ...]] | None = None  # PRISMA's rows, as they were counted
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
        if self._counts:
            is_intact = list(self.itertuples(index=False, name=None)) == self._counts
            return prisma_diagram([Count(*row) for row in self._counts]) if is_intact else None
        if not has_only(self, COLUMNS) or len(self) < 2 or self.isna().any(axis=None):
            return None
        if not all(self[name].dtype.kind == "i" for name in COLUMNS[1:]):
            return None
        names, kept, removed = (self[name].tolist() for name in COLUMNS)
        drops = [before - after for before, after in zip([kept[0], *kept], kept, strict=False)]
        if removed != drops or names[0] != _IDENTIFIED or _DISTINCT not in names[1:3]:
            return None
        sources = self._sources if self._sources and sum(self._sources.values()) == kept[0] else {}
        return flow_diagram.lay_out([Arm("", list(_steps(names, kept, removed, sources)))])


def _steps(
    names: list[str], kept: list[int], removed: list[int], sources: Mapping[str, int]
) -> Iterator[Step]:
    distinct = names.index(_DISTINCT)
    identified = [counted("Records identified", kept[0]), *map(counted, sources, sources.values())]
    gone = [counted("Duplicates removed", removed[distinct])]
    gone += [counted("Removed for other reasons", n) for n in removed[1:distinct]]
    yield Step("Identification", identified, gone)
    for at in range(distinct + 1, len(names)):
        screened = [one_line(str(names[at])), counted("Records screened", kept[at - 1])]
        yield Step("Screening", screened, [counted("Records excluded", removed[at])])
    if distinct + 1 < len(names):
        yield Step("Included", [counted("Works included", kept[-1])], [])
    else:
        yield Step("Screening", [counted("Records to screen", kept[-1])], [])
