"""The fields that every snapshot has. Their names are the stored format, and never change."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct, field

from webmagic.errors import WebError

Hash = Annotated[str, Meta(pattern=r"\Asha256:[0-9a-f]{64}\Z")]
# One spelling only, so that times sort as text.
Timestamp = Annotated[str, Meta(pattern=r"(?a)\A\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z\Z")]
Word = Annotated[str, Meta(pattern=r"(?a)\A\w+\Z")]  # a code or an outcome, printed as it is
Int64 = Annotated[int, Meta(ge=1 - 2**63, le=2**63 - 1)]


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Failure(Struct):
    code: Word
    cause: str
    fix: str

    @classmethod
    def of(cls, error: WebError) -> Failure:
        return cls(error.code, error.cause, error.fix)

    def exception(self) -> WebError:
        return WebError(self.code, self.cause, self.fix)


class Snapshot(Struct, kw_only=True, tag_field="kind"):
    """Everything that a table is built from. Once stored it has a `hash`, and is never changed.

    Each operation has a subclass, tagged with its name. The manual lists the fields.
    """

    # The newest format of this kind. Raise it if an older webmagic would misread a snapshot;
    # a new field that it can safely ignore needs no new number.
    NEWEST_FORMAT: ClassVar[int] = 1

    hash: str = ""  # of the stored bytes, and so not among them
    format: int = 1
    request: Any  # with the settings applied
    provider: str | None = None
    tier: str | None = None
    endpoint: str | None = None
    fallback_from: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    parser: int | None = None
    retrieved_at: Timestamp = field(default_factory=timestamp)
    invocation: str = ""
    body_hash: Hash | None = None
    later_bodies: list[Hash] | None = None
    notices: list[str] = field(default_factory=list)
    truncated: bool = False
    error: Failure | None = None

    def __post_init__(self) -> None:
        datetime.fromisoformat(self.retrieved_at)

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def subject(self) -> str:
        """The query or the (redacted) URL."""
        raise NotImplementedError

    @property
    def outcome(self) -> str:
        """One word: "ok", "empty", "failed", or another that the operation defines."""
        raise NotImplementedError

    @property
    def is_consistent(self) -> bool:
        """Whether its fields agree with each other, which a stranger's file need not."""
        return True

    @property
    def is_gone(self) -> bool:
        return False

    @property
    def is_definitive(self) -> bool:
        """False for a transient failure."""
        return self.outcome in ("ok", "empty") or self.is_gone

    @property
    def bodies(self) -> list[str]:
        return [self.body_hash, *(self.later_bodies or ())] if self.body_hash else []

    def has_same_content(self, other: Any) -> bool:
        """Whether another answer to the same request says the same, whenever it was given."""
        return bool((self.outcome, self.bodies) == (other.outcome, other.bodies))

    @property
    def age(self) -> float:
        return (datetime.now(UTC) - datetime.fromisoformat(self.retrieved_at)).total_seconds()

    @property
    def notice(self) -> str | None:
        return " ".join(self.notices) or None
