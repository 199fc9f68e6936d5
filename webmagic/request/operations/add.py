"""Add: a file that the user already has, as a row like a fetch's."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

from webmagic.errors import Code, WebError
from webmagic.request.operations.fetch import FETCH, FetchRequest, FetchSnapshot
from webmagic.request.operations.supplied import FileOperation, FileOptions
from webmagic.request.options import Expected, Option
from webmagic.request.typed.addresses import checked_host, completed_url
from webmagic.text import count
from webmagic.text.option_names import spell
from webmagic.text.urls import mask

SUPPLIED = "supplied"  # stands where a provider's name would


def _parse_url(given: Any) -> str:
    if not isinstance(given, str):
        raise Expected("an http(s) address, a DOI or an arXiv: id")
    checked_host(url := completed_url(given.strip()))
    return url


class AddOptions(FileOptions, total=False):
    url: Annotated[str | None, Option("the address or DOI to cite it by", "URL", _parse_url)]


class AddRequest(FetchRequest, kw_only=True):
    url: str = ""  # the user's word alone
    at: str | None = None
    name: str
    content: str


class SuppliedSnapshot(FetchSnapshot, kw_only=True, tag="file"):
    """A kind of its own, so that it can never answer a fetch of its URL."""

    NEWEST_FORMAT: ClassVar[int] = 1

    request: AddRequest

    @property
    def subject(self) -> str:
        return self.request.name

    @property
    def url(self) -> str:
        # Not the file's name: two different files called download.pdf would merge as one work.
        return self.request.url or f"hash://{self.request.content.replace(':', '/')}"


class Add(FileOperation):
    name = "file"
    plural = "files"
    options_type = AddOptions
    snapshot_type = SuppliedSnapshot
    column_types = FETCH.column_types
    rows_like = FETCH
    why_not_repeated = (
        "was supplied, not fetched, so it cannot be asked for again.",
        "Add a newer copy, and compare the two.",
    )

    def arguments(self, url: object, files: int, secrets: frozenset[str]) -> dict[str, Any]:
        if url is not None and files > 1:
            cause = f"One {spell('url')} cannot be the address of {files:,} files."
            raise WebError(Code.INVALID_INPUT, cause, "Add them one at a time.")
        parsed = self.parse_options({"url": url})
        return {name: mask(address, secrets) for name, address in parsed.items()}

    def summary(self, snapshots: Sequence[SuppliedSnapshot], asked: int) -> str:
        statuses = Counter("not read" if one.is_unread else one.status for one in snapshots)
        others = [f"{n:,} {name}" for name, n in statuses.items() if name != "ok"]
        return ", ".join([f"{count(statuses['ok'], 'file')} added", *others])


ADD = Add()
