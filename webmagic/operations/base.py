"""What an operation declares, and one request for it."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, get_type_hints

from webmagic.errors import Code, WebError, suggestion
from webmagic.model import canonical_json
from webmagic.operations.options import Expected, Option, bad_value
from webmagic.operations.snapshot import Snapshot
from webmagic.spelling import flag_for, spell
from webmagic.text import one_line


class Operation:
    """A kind of request, declared once. Each has one stateless instance, in `OPERATIONS`.

    The function, the magic and the command take their options from here, and the store,
    archives and tables ask it whatever differs between kinds.
    """

    name: ClassVar[str]
    plural: ClassVar[str]
    in_progress: ClassVar[str]  # how the status line begins while a batch runs
    subject: ClassVar[str]  # the field of a request that says what it is about
    options_type: ClassVar[type]  # a TypedDict, with each field annotated by an `Option`
    snapshot_type: ClassVar[type[Snapshot]]
    handler: ClassVar[str]  # its class within `broker.handlers`, which is imported on first use
    bodies_travel: ClassVar[bool]  # whether archives hold its bodies, or only their hashes
    column_types: ClassVar[Mapping[str, str]] = {}  # pandas' names, for columns that are not text

    def requests(self, subjects: Any, options: Mapping[str, Any]) -> list[UserRequest]:
        """Check the user's input for syntax alone, so that a replay needs no settings."""
        raise NotImplementedError

    def repeat(self, snapshot: Any) -> UserRequest:
        """Return the request that asks whoever answered then, with the options of that time."""
        raise NotImplementedError

    def columns(self, snapshots: Sequence[Any]) -> dict[str, list[Any]]:
        """Return the table of these snapshots, a column at a time. New columns go at the end."""
        raise NotImplementedError

    def summary(self, snapshots: Sequence[Any], asked: int) -> str:
        """Say for the status line what came of `asked` requests."""
        raise NotImplementedError

    @cached_property
    def options(self) -> dict[str, Option]:
        hints = get_type_hints(self.options_type, include_extras=True)
        declared = {name: hint.__metadata__[0] for name, hint in hints.items()}
        return dict(sorted(declared.items(), key=lambda item: not item[1].metavar))  # switches last

    def parse_options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Return the options that are part of the request, leaving out those not given."""
        parsed = {}
        for name, value in given.items():
            if name not in self.options:
                fix = suggestion(name, self.options) or f"It takes {', '.join(self.options)}."
                raise WebError(Code.INVALID_INPUT, f"{self.name} has no option {name}.", fix)
            if value is not None and (parse := self.options[name].parse):
                try:
                    parsed[name] = parse(value)
                except Expected as expected:
                    raise bad_value(name, value, expected) from None
                except ValueError as error:
                    cause = f"{spell(name)}: {error}."
                    raise WebError(Code.INVALID_INPUT, cause, "Correct that value.") from None
        return {name: parsed[name] for name in self.options if parsed.get(name)}

    def describe(self, request: Mapping[str, Any]) -> str:
        """Write a recorded request as the magic's arguments."""
        flags = [
            f"{flag_for(name)} {','.join(map(str, value)) if type(value) is list else value}"
            for name, value in request.items()
            if name not in ("kind", self.subject)
        ]
        return one_line(" ".join([*flags, request[self.subject]]), 160)


class UserRequest:
    """One query or URL with the options that were given, and none from the settings."""

    __slots__ = ("error", "host", "operation", "options", "provider", "redacted", "text", "variant")

    def __init__(
        self,
        operation: Operation,
        text: str,
        provider: str | None,
        options: Mapping[str, Any],
        *,
        redacted: str | None = None,
        host: str = "",
        error: WebError | None = None,
    ) -> None:
        self.operation = operation
        self.text = text  # it may hold a secret: store and print `redacted`
        self.redacted = text if redacted is None else redacted
        self.provider = provider
        self.options = options
        self.host = host
        self.error = error  # why it is malformed; in a batch, it gets a failed row
        # What requests have in common if they differ only in their text.
        self.variant = (operation.name, provider, canonical_json(options))

    @property
    def key(self) -> tuple[object, ...]:
        """Equal only for requests that one answer serves."""
        return self.text, self.variant

    @property
    def description(self) -> str:
        return self.operation.describe(self.as_recorded())

    def as_recorded(self) -> dict[str, Any]:
        """Return the request as an archive keeps it."""
        request = {"kind": self.operation.name, self.operation.subject: self.redacted}
        if self.provider:
            request["provider"] = self.provider
        return request | dict(self.options)

    def credential(self) -> str | None:
        """Fingerprint a signed URL, slowly enough that a short secret resists guessing.

        Two that differ only in their secrets may well give different content.
        """
        if self.text == self.redacted or self.error:
            return None
        salt = self.redacted.encode()
        return hashlib.scrypt(self.text.encode(), salt=salt, n=2**12, r=8, p=1, dklen=12).hex()
