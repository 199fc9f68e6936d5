"""What the operations share that take a file from the user, and send nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Annotated, Any, BinaryIO, NamedTuple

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

    subject = "name"
    bodies_travel = True
    sends = False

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
