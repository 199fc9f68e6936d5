"""What an operation declares, and one request for it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, TypeVar, get_type_hints

from webmagic.errors import Code, WebError, suggestion
from webmagic.model import canonical_json
from webmagic.request.identity import Identity, Rules
from webmagic.request.options import Expected, Option, bad_value
from webmagic.request.snapshot import Snapshot
from webmagic.text import one_line
from webmagic.text.option_names import flag_for, spell
from webmagic.text.urls import mask_in_text

Method = TypeVar("Method", bound=Callable[..., Any])


class Operation:
    """A kind of request, declared once. Each has one stateless instance, in `OPERATIONS`.

    The function, the magic and the command take their options from here, and the store,
    archives and tables ask it whatever differs between kinds.
    """

    name: ClassVar[str]
    singular: ClassVar[str] = ""  # what one is called, if not by `name`
    plural: ClassVar[str]
    in_progress: ClassVar[str]  # how the status line begins while a batch runs
    subject: ClassVar[str]  # the field of a request that says what it is about
    options_type: ClassVar[type]  # a TypedDict, with each field annotated by an `Option`
    snapshot_type: ClassVar[type[Snapshot]]
    bodies_travel: ClassVar[bool]  # whether archives hold its bodies, or only their hashes
    sends: ClassVar[bool] = True  # if not, it needs no permission and works offline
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
            _as_flags(flag_for(name), value)
            for name, value in request.items()
            if name not in ("kind", self.subject)
        ]
        return one_line(" ".join([*flags, request[self.subject]]), 160)


def takes_options(operation: Operation, subset: type | None = None) -> Callable[[Method], Method]:
    """Show a method's `**options` as the operation's keyword arguments, to `help` and to tools."""

    def decorate(method: Method) -> Method:
        signature = inspect.signature(method)
        *own, _ = signature.parameters.values()
        types = get_type_hints(subset or operation.options_type)
        options = {name: option for name, option in operation.options.items() if name in types}
        declared = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None if option.metavar else False,
                annotation=types[name],
            )
            for name, option in options.items()
        ]
        method.__dict__["__signature__"] = signature.replace(parameters=[*own, *declared])
        del method.__annotations__["options"]
        method.__annotations__ |= types
        lines = [f"{name}: {option.help}" for name, option in options.items()]
        method.__doc__ = "\n".join([inspect.getdoc(method) or "", "", *lines])
        return method

    return decorate


def _as_flags(flag: str, value: Any) -> str:
    if value is True:
        return flag
    if isinstance(value, dict):
        return " ".join(f"{flag} '{name}: {text}'" for name, text in value.items())
    if isinstance(value, str) and value.startswith("sha256:"):
        return f"{flag} {value[:19]}…"
    return f"{flag} {','.join(map(str, value)) if type(value) is list else value}"


def repeat_label(repeat: int | None) -> str:
    return f" (repeat {repeat})" if repeat and repeat > 1 else ""


class UserRequest:
    """One query or URL with the options that were given, and none from the settings."""

    repeat = 1  # 2 for the second such request in a cell, where repeats are told apart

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
        # What requests have in common if they differ only in their text. Decoded, since orjson's
        # bytes keep their whole buffer of 4 kB.
        self.variant = (operation.name, provider, canonical_json(options).decode())

    @property
    def key(self) -> tuple[object, ...]:
        """Equal only for requests that one answer serves."""
        return self.secret_text, self.variant

    @property
    def secret_text(self) -> str:
        """Its text, with any secret that goes with it. The cache is keyed by a hash of this."""
        return self.text

    @property
    def description(self) -> str:
        return self.operation.describe(self.as_recorded()) + repeat_label(self.repeat)

    def as_recorded(self) -> dict[str, Any]:
        """Return the request as an archive keeps it."""
        request = {"kind": self.operation.name, self.operation.subject: self.redacted}
        if self.provider:
            request["provider"] = self.provider
        return request | dict(self.options)

    def under(self, rules: Rules) -> UserRequest:
        """Return it with the secrets of the vault and the environment masked under any name."""
        return self

    def aliases(self) -> list[UserRequest]:
        """Return it as it may have been recorded: here, by one who knew fewer secrets, by 0.3.0."""
        return [self]

    @property
    def identity(self) -> Identity | None:
        """None for a malformed address, and where the text and options say it all."""
        return None


class QueryRequest(UserRequest):
    """A request whose text goes to a third party, so that a secret is masked before it is sent."""

    def __init__(
        self,
        operation: Operation,
        typed: str,
        provider: str | None,
        options: Mapping[str, Any],
        known: Collection[str] = (),
    ) -> None:
        super().__init__(operation, mask_in_text(typed, known), provider, options)
        self._typed = typed

    def under(self, rules: Rules) -> UserRequest:
        if not rules.known:
            return self
        return QueryRequest(self.operation, self._typed, self.provider, self.options, rules.known)

    def aliases(self) -> list[UserRequest]:
        texts = dict.fromkeys([mask_in_text(self._typed), self._typed])
        others = (text for text in texts if text != self.text)
        return [
            self,
            *(UserRequest(self.operation, x, self.provider, self.options) for x in others),
        ]
