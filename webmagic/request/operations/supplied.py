"""What the operations share that take a file from the user, and send nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, BinaryIO, ClassVar, NamedTuple

from webmagic.errors import Code, WebError
from webmagic.request.operation import Operation, UserRequest
from webmagic.request.options import CacheOptions, Option
from webmagic.text import one_line


class SuppliedFile(NamedTuple):
    name: str  # without its folder, which is never stored
    content: str  # the hash of its bytes
    open: Callable[[], BinaryIO]  # the user's file, or else the archive's copy


class FileOptions(CacheOptions, total=False):
    content: Annotated[str, Option("the hash of the file, which no caller gives", "HASH", str)]


class FileOperation(Operation):
    """An operation on a supplied file. `broker.supplied` identifies the file."""

    in_progress = "Reading"
    subject = "name"
    bodies_travel = True
    sends = False
    rows_like: ClassVar[Operation]  # whose table it gives
    why_not_repeated: ClassVar[tuple[str, str]]  # what follows the file's name, and the fix

    def repeat(self, snapshot: Any) -> UserRequest:
        reason, fix = self.why_not_repeated
        error = WebError(Code.INVALID_INPUT, f"{snapshot.subject} {reason}", fix)
        options = {"content": snapshot.request.content}
        return UserRequest(self, snapshot.subject, None, options, error=error)

    def columns(self, snapshots: Sequence[Any]) -> dict[str, list[Any]]:
        return self.rows_like.columns(snapshots)

    def describe(self, request: Mapping[str, Any]) -> str:
        arguments = {name: value for name, value in request.items() if name != "content"}
        return one_line(f"{super().describe(arguments)} ({request.get('content', '')[:19]}…)")


class FileRequest(UserRequest):
    """One supplied file, with the other arguments of its call."""

    def __init__(
        self, operation: FileOperation, file: SuppliedFile, arguments: Mapping[str, Any]
    ) -> None:
        super().__init__(operation, file.name, None, {**arguments, "content": file.content})
        self.file = file
