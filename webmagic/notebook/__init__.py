"""The IPython extension. Loading it imports neither pandas nor httpx."""

from __future__ import annotations

import sys
from typing import Any

from webmagic.broker import notebook_state
from webmagic.notebook import cell_list, completion, input_transform, progress
from webmagic.notebook.magics import WebMagics, end_refresh


def load(shell: Any) -> None:
    unload(shell)
    magics = WebMagics(shell)
    shell.register_magics(magics)
    for name in ("web_refresh", "web_usage"):
        shell.register_magic_function(getattr(magics, name), "line", name.replace("_", "-"))
    input_transform.install(shell)
    completion.install(shell)
    shell.events.register("post_run_cell", end_refresh)
    shell.events.register("post_execute", magics.end_silent_refresh)
    notebook_state.watch = progress.watch
    _name_the_package(shell)
    cell_list.install(shell)


def list_uses_without_loading() -> None:
    """A notebook that only imports webmagic must verify too."""
    from IPython.core.getipython import get_ipython

    shell = get_ipython()
    if hasattr(shell, "kernel") and not notebook_state.note_answers:
        cell_list.install(shell)


def _name_the_package(shell: Any) -> None:
    """Advice such as `webmagic.show(…)` must run as copied, though no cell has imported it."""
    if "webmagic" not in shell.user_ns:
        shell.push({"webmagic": sys.modules["webmagic"]}, interactive=False)


def unload(shell: Any) -> None:
    for table in shell.magics_manager.magics.values():
        for name in [name for name, magic in table.items() if _is_ours(magic)]:
            del table[name]
    transformers = shell.input_transformer_manager
    for hooks in (
        transformers.token_transformers,
        transformers.cleanup_transforms,
        shell.Completer.custom_matchers,
        shell.events.callbacks["pre_run_cell"],
        shell.events.callbacks["post_run_cell"],
        shell.events.callbacks["post_execute"],
    ):
        hooks[:] = [hook for hook in hooks if not _is_ours(hook)]
    notebook_state.watch = notebook_state.note_answers = None
    end_refresh()


def _is_ours(hook: object) -> bool:
    # By module rather than identity, so that it also holds after a reload.
    return str(getattr(hook, "__module__", "")).startswith("webmagic.notebook")
