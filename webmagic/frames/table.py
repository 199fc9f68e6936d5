"""The thin DataFrame subclass that changes how our frames display, and nothing else."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar

import pandas as pd
from markupsafe import Markup

from webmagic.frames.views import markup
from webmagic.frames.views.own_columns import Fingerprints, combined, fingerprints_again, still_ours
from webmagic.frames.views.results_view import FetchView, SearchView
from webmagic.frames.views.view import (
    SHOWN_ROWS,
    View,
    drawn_rows,
    plain_rows,
    problems_html,
    problems_plain,
)
from webmagic.text.hashes import is_hash

# An output's metadata. Without it, `pack --for` would take every private query because the
# notebook once showed the audit, or listed or verified its archive.
CITES_NOTHING = {"webmagic": {"hashes": [], "cites": False}}

_Drawing = TypeVar("_Drawing")

_SEE_MORE = "For more rows, take a slice such as .iloc[{}:], or raise display.max_rows in pandas."


class Table(pd.DataFrame):
    """A DataFrame that displays through a view, and records its hashes in the output's metadata.

    A subclass names its views in `_views`. A frame that none suits displays as pandas would.
    Users' pickles name this class and `UncitedTable`, so neither may move or be renamed.
    """

    _views: ClassVar[Sequence[type[View]]] = (SearchView, FetchView)
    _draws_every_row: ClassVar[bool] = False
    # Why each search that left no row did so, by its hash. pandas hands `_metadata` on to slices.
    _metadata = ["_rowless", "_fingerprints"]  # noqa: RUF012
    _rowless: Mapping[str, str] | None = None
    _fingerprints: Fingerprints | None = None
    _is_filtered = False  # it lacks rows of the table that it came from

    @property
    def _constructor(self) -> type[Table]:
        return type(self)

    def __finalize__(self, other: Any, method: str | None = None, **options: Any) -> Self:
        super().__finalize__(other, method, **options)  # type: ignore[misc]
        if method in ("concat", "merge"):  # which by themselves hand on no `_metadata`
            frames = other.objs if method == "concat" else (other.left, other.right)
            self._rowless = rowless_searches(*frames)
            tables = (frame for frame in frames if isinstance(frame, Table))
            self._fingerprints = combined([table._fingerprints for table in tables])
        elif isinstance(other, Table):
            self._is_filtered = other._is_filtered or len(self) < len(other)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses are free to move, so a pickle must not name them.
        stable = UncitedTable if isinstance(self, UncitedTable) else Table
        state: Any = self.__getstate__()
        # Fingerprints would not hold in another process, so they are taken again there.
        ours = self._fingerprints and still_ours(self, self._fingerprints)
        return stable, (), {**state, "_fingerprints": None, "_is_ours": ours}

    def __setstate__(self, state: dict[str, Any]) -> None:
        ours = state.pop("_is_ours", None)
        super().__setstate__(state)  # type: ignore[misc]
        self._fingerprints = fingerprints_again(self, ours) if ours else None

    def _view(self, shown: int = SHOWN_ROWS) -> View | None:
        return view_of(self, shown, self._views)

    def _repr_html_(self) -> str | None:
        return self._drawn(self._html)

    def _repr_mimebundle_(
        self, include: Any = None, exclude: Any = None
    ) -> tuple[dict[str, str], dict[str, Any]]:
        bundle = self._drawn(self._bundle)
        # Not every row is drawn, but `verify` and `pack --for` need their hashes.
        return bundle, {"webmagic": {"hashes": _hashes_in(self)}}

    def _drawn(self, draw: Callable[[View | None], _Drawing]) -> _Drawing:
        try:
            return draw(self._view(drawn_rows()))
        except (TypeError, ValueError, AttributeError):  # a user can put anything in any cell
            return draw(None)

    def _bundle(self, view: View | None) -> dict[str, str]:
        html = self._html(view)
        return {"text/plain": self._plain(view)} | ({"text/html": html} if html else {})

    def _plain(self, view: View | None) -> str:
        if view and len(self) > plain_rows():
            view = self._view(plain_rows())
        if not view:
            return pd.DataFrame.__repr__(self)
        problems = problems_plain(self._why_rows_lack())
        return "\n".join(filter(None, [view.plain(), *problems, self._see_more(plain_rows())]))

    def _why_rows_lack(self) -> list[str]:
        # An empty table's view already says that one search found nothing.
        reasons = rowless_searches(self).values()
        return [] if self.empty and len(reasons) == 1 else list(dict.fromkeys(reasons))

    def _see_more(self, shown: int) -> str:
        return "" if self._draws_every_row or len(self) <= shown else _SEE_MORE.format(shown)

    def _html(self, view: View | None) -> str | None:
        if view:
            problems = problems_html(self._why_rows_lack())
            more = markup.note(self._see_more(drawn_rows()))
            return str(markup.wrapper(view.html() + problems + more))
        html = pd.DataFrame._repr_html_(self)  # type: ignore[attr-defined]
        return str(markup.wrapper(Markup(html))) if html else None  # pandas has escaped the cells


class UncitedTable(Table):
    """A table that lists hashes without citing them."""

    def _repr_mimebundle_(
        self, include: Any = None, exclude: Any = None
    ) -> tuple[dict[str, str], dict[str, Any]]:
        return super()._repr_mimebundle_(include, exclude)[0], CITES_NOTHING


def rowless_searches(*frames: Any) -> dict[str, str]:
    """Return the empty and failed searches behind the frames. A saved table has forgotten them."""
    known = (frame._rowless or {} for frame in frames if isinstance(frame, Table))
    return {digest: reason for searches in known for digest, reason in searches.items()}


def view_of(
    frame: pd.DataFrame, shown: int, views: Sequence[type[View]] = Table._views
) -> View | None:
    return next((view for kind in views if (view := kind(frame, shown)).suits()), None)


def _hashes_in(frame: pd.DataFrame) -> list[str]:
    places = [place for place, name in enumerate(frame.columns.tolist()) if name == "hash"]
    hashes = (value for place in places for value in frame.iloc[:, place].tolist())
    values = (value for value in hashes if type(value) is str)
    return [value for value in dict.fromkeys(values) if is_hash(value)]
