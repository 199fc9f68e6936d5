"""What the operations share that record a function's result, which is no page or search."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from webmagic.errors import WebError
from webmagic.request.operation import Operation, UserRequest
from webmagic.request.snapshot import Snapshot


class ResultSnapshot(Snapshot, kw_only=True):
    """Its body is the result, as JSON."""

    @property
    def outcome(self) -> str:
        return "ok"

    @property
    def is_consistent(self) -> bool:
        return bool(self.body_hash)


class ResultOperation(Operation):
    bodies_travel = True
    sends = False

    def refusal(self, snapshot: Any) -> WebError:
        """Return the error for a hash of this kind that is given in place of a request's."""
        raise NotImplementedError

    def repeat(self, snapshot: Any) -> UserRequest:
        return UserRequest(self, snapshot.subject, None, {}, error=self.refusal(snapshot))

    def columns(self, snapshots: Sequence[Any]) -> dict[str, list[Any]]:
        raise self.refusal(snapshots[0])
