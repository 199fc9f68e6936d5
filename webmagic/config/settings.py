"""The settings in force: state.json over config.toml over the defaults."""

from __future__ import annotations

import contextlib
import re
import time
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

import orjson

from webmagic.config.folders import file_version
from webmagic.config.schema import GENERAL, checked
from webmagic.config.typed_values import DOMAIN_LISTS, from_text, refuse_mistyped_domains
from webmagic.errors import Code, WebError, suggestion
from webmagic.model import Setting
from webmagic.storage.atomic_files import locked, read_file, unwritable, write_file
from webmagic.text.urls import is_on_domain

STATE_FORMAT = 1
PROXY_URL = "proxy.url"  # how the custom proxy's address is listed; the vault holds it
_ONLY, _NEVER = "search.include_domains", "search.exclude_domains"


class ProviderRegistry(Protocol):
    """What the settings need to know about providers."""

    def declared_settings(self, name: str) -> Mapping[str, Setting] | None:
        """Return None for a plugin that will not load, and raise for an unknown name."""

    def check_choice(self, kind: str, choice: str) -> None: ...


class Settings:
    """One unchanging view of the settings, by dotted name."""

    def __init__(
        self,
        registry: ProviderRegistry,
        layers: Mapping[str, Mapping[str, Any]],
        load_error: WebError | None = None,
    ) -> None:
        self._registry = registry
        self._layers = layers
        self._origins = {name: origin for origin, values in layers.items() for name in values}
        self._values = {name: setting.default for name, setting in GENERAL.items()}
        for values in layers.values():
            self._values.update(values)
        self._tables: dict[str, dict[str, Any]] = {}
        # Set when state.json is unreadable. It may have held a proxy or a denial, so nothing
        # may be sent.
        self.load_error = load_error

    def __getitem__(self, name: str) -> Any:
        if name in self._values:
            return self._values[name]
        _, provider, field = name.split(".", 2)
        return self.provider(provider)[field]

    def overridden(self, values: Mapping[str, Any]) -> Settings:
        return Settings(self._registry, {**self._layers, "this call": values}, self.load_error)

    def origin(self, name: str) -> str:
        return self._origins.get(name, "default")

    def provider(self, name: str) -> Mapping[str, Any]:
        """Return a provider's table, without its key."""
        if name not in self._tables:
            declared = self._registry.declared_settings(name) or {}
            self._tables[name] = {
                field: self._values.get(f"providers.{name}.{field}", setting.default)
                for field, setting in declared.items()
                if field != "api_key"
            }
        return self._tables[name]

    def literal_key(self, provider: str) -> str:
        return str(self._values.get(f"providers.{provider}.api_key", ""))


class SettingsFiles:
    def __init__(self, folder: Path, registry: ProviderRegistry) -> None:
        self.config_path = folder / "config.toml"
        self.state_path = folder / "state.json"
        self._registry = registry
        self._last: tuple[tuple[bytes, bytes | None], Settings] | None = None

    def load(self) -> Settings:
        """Read both files, so that another kernel's change applies to this call."""
        contents = (_read(self.config_path) or b"", _read(self.state_path))
        last = self._last
        if last is None or last[0] != contents:
            parsed = (contents, self._parse(*contents))
            # Another thread's is kept, since requests share a call only under the same object.
            if (last := self._last) is None or last[0] != contents:
                self._last = last = parsed
        return last[1]

    def save(self, changes: Mapping[str, Any]) -> None:
        """Merge `changes` into state.json, all or none. None forgets a saved value."""
        given = _flattened(changes, None)
        forgotten = {name for name, value in given.items() if value is None}
        values = self._check({name: given[name] for name in given if name not in forgotten}, None)
        for name in values.keys() & DOMAIN_LISTS:
            with _naming(name):
                refuse_mistyped_domains(given[name], self._in_force(name))
        self._refuse_contradiction({name: [] for name in forgotten} | values)
        with self._editing() as saved:
            for name in forgotten:
                if name in saved:
                    del saved[name]  # even one that is no longer a setting
                else:
                    self.declaration(name)
            saved.update(values)

    def save_typed(self, name: str, typed: str, shown: list[str] | None = None) -> None:
        """Save a value that was typed as text.

        If it is an edit of the list `shown`, what others have changed in that list since is kept.
        """
        setting = self.declaration(name) or Setting(None, "")
        with _naming(name):
            value = from_text(name, setting, typed)
            if shown is None:
                return self.save({name: value})
            edited = checked(name, setting, value)
            if name in DOMAIN_LISTS:
                refuse_mistyped_domains(value, shown)
        with self._editing() as saved:
            now = self.load()[name]
            ours = [item for item in edited if item in now or item not in shown]
            theirs = [item for item in now if item not in shown]
            values = self._check({name: ours + theirs}, None)
            self._refuse_contradiction(values)
            saved.update(values)
        return None

    def extend(self, name: str, items: Iterable[str]) -> None:
        """Add to a list, keeping whatever another kernel is adding."""
        with self._editing() as saved:
            saved.update(self._check({name: [*self.load()[name], *items]}, None))

    def revision(self, *names: str) -> object:
        """Return a value that changes whenever one of these permissions may have been edited.

        Unlike the setting's own value, it shows a change that has since been changed back.
        """
        edits = self._edits(_read(self.state_path))
        return file_version(self.config_path), [edits.get(name) for name in names]

    def _refuse_contradiction(self, values: Mapping[str, Any]) -> None:
        """Refuse a change by which a domain to search would also be one never to list."""
        only, never = self._in_force(_ONLY), self._in_force(_NEVER)
        for wanted in values.get(_ONLY, only):
            for barred in values.get(_NEVER, never):
                if is_on_domain(wanted, barred) and not (wanted in only and barred in never):
                    cause = f"{wanted} would be in {_ONLY}, and ruled out by {_NEVER}."
                    raise _invalid(None, cause, "Take it out of one first.")

    def _in_force(self, name: str) -> list[str]:
        try:
            return list(self.load()[name])
        except WebError:  # saving must work while the files are wrong, to put them right
            return []

    @contextlib.contextmanager
    def _editing(self) -> Iterator[dict[str, Any]]:
        try:
            with locked(self.state_path, timeout=10):
                content = _read(self.state_path)
                saved, edits = self._saved(content), self._edits(content)
                before = dict(saved)
                yield saved
                for name in GENERAL:
                    if name.startswith("permissions.") and saved.get(name) != before.get(name):
                        edits[name] = time.time()
                state = {"format": STATE_FORMAT, "settings": saved, "edited": edits}
                style = orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS | orjson.OPT_APPEND_NEWLINE
                write_file(self.state_path, orjson.dumps(state, option=style))
        except OSError as error:
            raise unwritable(self.state_path, error) from None

    def _parse(self, config: bytes, state: bytes | None) -> Settings:
        written = _flattened(self._toml(config), self.config_path)
        layers = {"config.toml": self._check(written, self.config_path)}
        try:
            saved = self._saved(state)
        except WebError as load_error:
            return Settings(self._registry, layers, load_error)
        layers["state.json"] = self._check(saved, self.state_path)
        return Settings(self._registry, layers)

    def _toml(self, content: bytes) -> dict[str, Any]:
        try:
            text = content.decode("utf-8-sig")
            return tomllib.loads(text)
        except UnicodeDecodeError:
            problem, fix = "is not UTF-8 text", "Save it again as UTF-8."
        except tomllib.TOMLDecodeError as error:
            problem = f"is not valid TOML: {error}{_culprit(text, error)}"
            fix = 'Fix that line. Text goes in straight quotes, as in provider = "auto".'
        raise WebError(Code.INVALID_INPUT, f"{self.config_path} {problem}.", fix)

    def _saved(self, content: bytes | None) -> dict[str, Any]:
        if content is None:
            return {}
        try:
            state = orjson.loads(content.decode("utf-8-sig"))
            if state["format"] == STATE_FORMAT:
                return {**state["settings"]}
            problem = f"has format {state['format']}, and this webmagic reads {STATE_FORMAT}"
            fix = "Upgrade webmagic."
        except (ValueError, LookupError, TypeError):
            problem = "is damaged"
            fix = "Fix it, or delete it and choose your settings again in %web_settings."
        raise WebError(Code.INVALID_INPUT, f"{self.state_path} {problem}.", fix)

    def _edits(self, content: bytes | None) -> dict[str, float]:
        """Return when each permission was last saved. `_saved` reports a damaged file."""
        try:
            return {**orjson.loads(content or b"")["edited"]}
        except (ValueError, LookupError, TypeError):
            return {}

    def _check(self, values: Mapping[str, Any], path: Path | None) -> dict[str, Any]:
        result = {}
        for name, value in values.items():
            try:
                result[name] = self._checked(name, value, path)
            except WebError as error:
                fix = error.fix
                if path == self.state_path:  # which nobody should have to edit
                    fix = f"Forget it with webmagic.configure({{{name!r}: None}})."
                raise _invalid(path, error.cause, fix) from None
        return result

    def _checked(self, name: str, value: Any, path: Path | None) -> Any:
        if (setting := self.declaration(name, path)) is None:
            return value
        try:
            value = checked(name, setting, value)
            if name in ("search.provider", "fetch.provider"):
                self._registry.check_choice(name.partition(".")[0], value)
        except ValueError as error:
            raise _invalid(None, f"{name}: {error}.", "Correct that value.") from None
        except WebError as error:
            fix = error.fix
            if name == "search.provider":
                fix = f'{fix} The default is "auto".'
            raise _invalid(None, f"{name}: {error.cause}", fix) from None
        return value

    def declaration(self, name: str, path: Path | None = None) -> Setting | None:
        """Return what `save`, or that file, takes under a name; None for a broken plugin's."""
        known: Mapping[str, Setting] = GENERAL
        parts = name.split(".")
        if name == PROXY_URL or (parts[-1] == "api_key" and path != self.config_path):
            owner = name.removeprefix("providers.").partition(".")[0]
            fix = f"Use webmagic.set_key({owner!r}), or `webmagic key set {owner}`."
            raise _invalid(None, f"{name} is a secret, and settings are saved in clear.", fix)
        if len(parts) == 3 and parts[0] == "providers":
            try:
                declared = self._registry.declared_settings(parts[1])
            except WebError as error:
                raise _invalid(None, f"{name}: {error.cause}", error.fix) from None
            if declared is None:
                return None
            known = {f"providers.{parts[1]}.{field}": declared[field] for field in declared}
        if name not in known:
            fix = f"{suggestion(name, known)}docs/reference/settings.md lists them all."
            raise _invalid(None, f"There is no setting {name}.", fix)
        return known[name]


def _culprit(text: str, error: tomllib.TOMLDecodeError) -> str:
    """Name the mark at fault, which may be invisible. The line is not quoted: it may hold a key."""
    if not (place := re.search(r"line (\d+), column (\d+)", str(error))):
        return ""
    mark = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]
    name = unicodedata.name(mark, "") if mark and not mark.isalnum() else ""
    return name and f", where it has this character: {name.lower()}"


def _read(path: Path) -> bytes | None:
    try:
        return read_file(path)
    except OSError as error:
        cause = f"Cannot read {path}: {error.strerror}."
        raise WebError(Code.INVALID_INPUT, cause, "Fix its permissions.") from None


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise _invalid(None, f"{name}: {error}.", "") from None


def _invalid(path: Path | None, cause: str, fix: str) -> WebError:
    return WebError(Code.INVALID_INPUT, f"{path}: {cause}" if path else cause, fix)


def _flattened(table: Mapping[str, Any], path: Path | None) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in _dotted(table):
        if name in values:
            raise _invalid(path, f"{name} is given twice.", "Keep one.")
        values[name] = value
    return values


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        name = f"{prefix}{key}"
        # Where a value belongs, a table is an ill-typed value. An empty one would vanish.
        if isinstance(value, Mapping) and name not in GENERAL and name.count(".") < 2:
            yield from _dotted(value, f"{name}.")
        else:
            yield name, value
