"""Starting and stopping capture: the hooks, the shell's events and the process's own."""

from __future__ import annotations

import atexit
import contextlib
import functools
import gc
import os
from collections.abc import Callable

from webmagic.broker.session import Session
from webmagic.capture import hooks, recordable
from webmagic.capture.activity import Activity, running_shell
from webmagic.capture.escapes import Contact
from webmagic.capture.hooks import hook_support
from webmagic.capture.proxy.capturing_proxy import CapturingProxy
from webmagic.capture.recorder import Recorder
from webmagic.capture.replies.tap import note_collection
from webmagic.errors import Code, WebError
from webmagic.request.dummies import issued_in

_undo = contextlib.ExitStack()
_hooks = contextlib.ExitStack()
_is_forked = False  # a forked worker has a copy of the shell, whose cells never end


def start(session: Callable[[], Session], opened: Session) -> None:
    assert opened.archive
    shell = None if _is_forked else running_shell()
    activity = Activity(opened.archive.name, has_cells=bool(shell))
    recorder = Recorder(session, opened.capture or (), activity, issued_in[opened.archive.location])
    _undo.callback(recorder.close)
    events = [("pre_run_cell", recorder.start_cell), ("post_run_cell", recorder.end_cell)]
    if not _is_forked and _wants_proxy(opened):  # a forked worker uses its parent's
        _undo.enter_context(_proxy().capturing(recorder, offline=opened.is_offline))
        events += [("pre_run_cell", _proxy().name_again), ("post_run_cell", _proxy().settle)]
    if shell:
        for event, callback in events:
            # First, so that what is recorded as the cell ends is in time for the cell's list.
            shell.events.callbacks[event].insert(0, callback)
            _undo.callback(shell.events.unregister, event, callback)
    gc.callbacks.append(note_collection)
    _undo.callback(gc.callbacks.remove, note_collection)
    recorder.issued.gave_dummies |= _gave_dummies()
    _hooks.close()
    hook_support.recorder = recorder
    _hooks.callback(setattr, hook_support, "recorder", None)
    _hooks.enter_context(hooks.installed())


def _wants_proxy(opened: Session) -> bool:
    try:
        return bool(opened.home.settings_files.load()["capture.proxy"])
    except WebError:  # a replay needs no settings
        return True


@functools.cache
def _proxy() -> CapturingProxy:
    return CapturingProxy().start(poll_seconds=60)


def stop() -> None:
    _undo.close()
    # A session that was given dummies still needs them exchanged, so then the hooks stay for that.
    if not _gave_dummies():
        _hooks.close()


def _gave_dummies() -> bool:
    return bool(hook_support.recorder and hook_support.recorder.issued.gave_dummies)


def on_contact(contact: Contact) -> None:
    """Name a connection that no hook saw, and offline refuse it."""
    if not (recorder := hook_support.recorder):
        return
    # A bare host in `allow` does not claim every port of this machine, Dask's among them.
    is_named = f"{contact.host}:{contact.port}" in recorder.allowed or (
        contact.is_http and recordable.is_allowed(contact.host, contact.port, recorder.allowed)
    )
    if not (contact.leaves_this_machine or is_named):
        return
    fix = "Use a library that capture sees, or webmagic.open(url)."
    if recorder.session().is_offline:
        cause = f"Offline, so a connection to {contact} was refused. Capture cannot see into it."
        with recorder.noting_errors():
            raise WebError(Code.NOT_RECORDED, cause, fix)
    if not contact.is_named_already:
        note = f"Not recorded: a connection to {contact}, which capture cannot see into. {fix}"
        recorder.activity.went_out(note, counted=False)


def _at_exit() -> None:
    if recorder := hook_support.recorder:
        recorder.activity.has_cells = False
        _undo.close()
        recorder.close()


def _after_fork() -> None:
    global _is_forked
    _is_forked = True
    if recorder := hook_support.recorder:
        recorder.after_fork()


atexit.register(_at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
