"""What the parts of `Web` share: the session underneath, and annotations that resolve."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

from webmagic.api.openings import Openings
from webmagic.broker import kernel_state, notebook_state, uses
from webmagic.broker.runtime.home import Home
from webmagic.broker.session import Session
from webmagic.capture import switch
from webmagic.config.folders import Folders
from webmagic.request.operation import Operation
from webmagic.storage.archive import Archive
from webmagic.storage.atomic_files import StrPath

Method = TypeVar("Method", bound=Callable[..., Any])


def as_paths(given: StrPath | Iterable[StrPath]) -> list[StrPath]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


class LazyModule:
    """Stands for a slow import in annotations, which agent frameworks resolve at run time."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)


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


class WebBase:
    _is_default = False  # the default one's archive is also that of its worker processes
    _followed: object = None  # in a worker, the kernel's archive as it was last taken over

    def __init__(self, home: StrPath | None = None) -> None:
        self._folders = None if home is None else Folders.of(home)
        self._live: tuple[tuple[int, str | None], Session] | None = None
        self._openings_by_process: dict[int, Openings] = {}

    @property
    def session(self) -> Session:
        """The broker underneath, for the magics and the command. Not a stable interface."""
        named_home = None if self._folders else os.environ.get("WEBMAGIC_HOME")
        # A forked child must not share its parent's sockets, locks or audit file.
        where = (os.getpid(), named_home)
        if self._live is None or self._live[0] != where:
            home = Home(self._folders or Folders.of(named_home))
            last = self._live
            if last is None or last[0] != where:  # unless another thread got there first
                self._live = (where, last[1].moved_to(home) if last else Session(home))
        if state := kernel_state.kernel_state():
            self._follow(state)
        assert self._live
        return self._live[1]

    @property
    def _openings(self) -> Openings:
        fresh = Openings(lambda: self.session, self._use)
        return self._openings_by_process.setdefault(os.getpid(), fresh)

    def _use(self, session: Session) -> None:
        assert self._live
        switch.follow(self, session)
        self._live = (self._live[0], session)
        if self._is_default:
            archive = session.archive
            opened = archive and [os.fspath(archive.path), archive.writable, archive.location]
            kernel_state.publish(archive=opened, offline=session.offline)

    def _follow(self, state: kernel_state.KernelState) -> None:
        """In a worker process, do as the kernel does. An archive opened here lasts meanwhile."""
        notebook_state.refresh = state.refresh
        notebook_state.note_answers = uses.note_answers if state.lists_uses else None
        offline = state.offline or state.offline_by_environment
        wanted = (state.archive, offline)
        if self._is_default and wanted != self._followed and not self._openings.in_a_block:
            assert self._live
            archive = None
            if state.archive:
                path, writable, label = state.archive
                archive = Archive.open(Path(path), writable and not offline, label)
            last = self._live[1]
            # A forked worker goes on capturing, but only for the archive that it inherited.
            is_same = archive and last.archive and archive.path == last.archive.path
            self._followed = wanted
            self._use(Session(last.home, archive, offline, last.capture if is_same else None))

    def __getstate__(self) -> tuple[Folders, Archive | None, bool, bool]:
        session = self.session
        return session.home.folders, session.archive, session.offline, self._is_default

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._folders, archive, offline, *was_default = state  # 0.3.0's pickles lack the last
        # `webmagic.fetch` takes its `Web` along to a worker, which may keep it for many cells.
        self._is_default = any(was_default) and kernel_state.is_worker()
        self._openings_by_process = {}
        self._live = ((os.getpid(), None), Session(Home(self._folders), archive, offline))

    def __repr__(self) -> str:
        return f"Web({os.fspath(self.session.home.folders.config)!r})"
