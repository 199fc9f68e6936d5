"""Decisions: the votes that `add_decisions` read in one file, and nothing else of that file."""

from __future__ import annotations

from typing import Annotated, Literal, NamedTuple, TypedDict

from msgspec import Struct

from webmagic.errors import Code, WebError
from webmagic.request.operations.recorded_result import ResultOperation, ResultSnapshot
from webmagic.request.options import Option
from webmagic.request.snapshot import Word


class Vote(NamedTuple):
    work_id: str
    stage: Literal["screening", "eligibility"]
    decision: Literal["include", "exclude", "maybe", "conflict", "not retrieved", "automation"]
    reasons: tuple[str, ...]


Ballots = list[list[Vote]]  # each screener's votes


class DecisionsOptions(TypedDict, total=False):
    stage: Annotated[str, Option("the stage, where the file names none", "NAME", str)]
    decision: Annotated[str, Option("the value of every row of a plain list", "VALUE", str)]


class DecisionsRequest(Struct, omit_defaults=True):
    file: Word  # a digest of its path, since a sheet is often named after its screener
    stage: Word
    decision: str | None = None


class DecisionsSnapshot(ResultSnapshot, kw_only=True, tag="decisions"):
    """Its body is the `Ballots`, as JSON."""

    request: DecisionsRequest

    @property
    def subject(self) -> str:
        return self.request.file


class Decisions(ResultOperation):
    name = "decisions"
    singular = "set of decisions"
    plural = "sets of decisions"
    subject = "file"
    options_type = DecisionsOptions
    snapshot_type = DecisionsSnapshot

    def refusal(self, snapshot: DecisionsSnapshot) -> WebError:
        return not_a_table(snapshot)


def not_a_table(snapshot: DecisionsSnapshot) -> WebError:
    cause = f"{snapshot.hash[:19]} holds screening decisions, and is no page or search."
    return WebError(Code.INVALID_INPUT, cause, "Replay them with webmagic.add_decisions.")


DECISIONS = Decisions()
