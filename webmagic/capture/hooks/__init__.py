"""Hooking each HTTP library that the user has imported, or imports while capture lasts."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from webmagic.capture.hooks import for_aiohttp, for_httpx, for_urllib, for_urllib3, past_the_proxy
from webmagic.capture.hooks.hook_support import Patch, Unsupported
from webmagic.errors import warn

_LIBRARIES: dict[str, Callable[[Any], list[Patch]]] = {
    "urllib.request": lambda module: for_urllib.patches(module) + past_the_proxy.patches(module),
    "urllib3": for_urllib3.patches,
    "httpx": for_httpx.patches,
    "httpx2": for_httpx.patches,
    "aiohttp": for_aiohttp.patches,
    "requests": past_the_proxy.requests_patches,
    **dict.fromkeys(("httpx._utils", "httpx2._utils", "aiohttp.helpers"), past_the_proxy.patches),
}


@contextlib.contextmanager
def installed() -> Iterator[None]:
    hooks = _Hooks()
    sys.meta_path.insert(0, hooks)
    try:
        for name in _LIBRARIES:
            if module := sys.modules.get(name):
                hooks.hook(name, module)
        yield
    finally:
        if hooks in (sys.meta_path or ()):  # None while the interpreter shuts down
            sys.meta_path.remove(hooks)
        hooks.remove()


class _Hooks:
    """The patches of one capturing archive. As an import finder, it sees libraries arrive."""

    def __init__(self) -> None:
        self._replaced: dict[tuple[type, str], tuple[Any, Any]] = {}  # each original, and ours
        self._is_removed = False

    def hook(self, name: str, module: ModuleType) -> None:
        if self._is_removed:
            return
        try:
            patches = [
                (patch, vars(patch.owner)[patch.method]) for patch in _LIBRARIES[name](module)
            ]
        except (Unsupported, AttributeError, KeyError) as error:
            reason = error if isinstance(error, Unsupported) else "this version is not supported"
            library = f"{name} {getattr(module, '__version__', '')}".strip()
            warn(f"Requests through {library} cannot be captured: {reason}.")
            return
        for (owner, method, wrap), original in patches:
            if (owner, method) not in self._replaced:
                ours = wrap(original)
                self._replaced[owner, method] = (original, ours)
                setattr(owner, method, ours)

    def remove(self) -> None:
        self._is_removed = True
        for (owner, method), (original, ours) in self._replaced.items():
            # If another tool has wrapped ours since, ours stays within it and does nothing.
            if vars(owner).get(method) is ours:
                setattr(owner, method, original)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _LIBRARIES:
            return None
        for finder in list(sys.meta_path):
            find = None if isinstance(finder, _Hooks) else getattr(finder, "find_spec", None)
            spec: Any = find and find(name, path, target)
            if spec and spec.loader:
                spec.loader = _ThenHook(spec.loader, self)
                return spec  # type: ignore[no-any-return]
        return None


class _ThenHook:
    """Stands in for a module's loader until the module has been run."""

    def __init__(self, loader: Any, hooks: _Hooks) -> None:
        self._loader = loader
        self._hooks = hooks

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        name = module.__spec__.name
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._hooks.hook(name, sys.modules.get(name, module))
