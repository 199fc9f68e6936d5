"""Turning an unexpected exception into an error that says whose fault it may be, and where."""

from __future__ import annotations

import contextlib
import os
import traceback
from collections.abc import Iterator

from webmagic.errors import Code, WebError
from webmagic.providers.provider import Provider

# No reply can cause these.
_ALWAYS_BUGS = (NameError, ImportError, SyntaxError, NotImplementedError)
_REPORT = "Please report it, with the output of `webmagic doctor`."
_REPORT_WITH_REPLY = (
    "The service may have changed, or the parser may be wrong. To see the reply, give "
    "webmagic.open the reply_hash in webmagic.log()."
)


@contextlib.contextmanager
def wrap_parser_errors(provider: Provider) -> Iterator[None]:
    """Around code that reads a provider's reply, and nothing else."""
    try:
        yield
    except (WebError, *_ALWAYS_BUGS):
        raise
    except Exception as error:
        cause = f"its reply was not in the expected form ({_located(error, provider)})"
        raise WebError(Code.UPSTREAM, cause, _REPORT_WITH_REPLY) from None


@contextlib.contextmanager
def wrap_bugs(provider: Provider | None = None) -> Iterator[None]:
    """Let a bug cost one request, and never pass for a service's failure."""
    try:
        yield
    except WebError:
        raise
    except Exception as error:
        in_plugin = not _is_ours(_culprit(error, provider)[0])
        owner = f"the plugin {provider.name}" if provider and in_plugin else "webmagic"
        cause = f"{owner} has a bug ({_located(error, provider)})"
        raise WebError(Code.INTERNAL, cause, _REPORT, cooldown=0) from None


def _located(error: Exception, provider: Provider | None) -> str:
    # Not the exception's message, which may quote a secret or remote text.
    _, path, line = _culprit(error, provider)
    return f"{type(error).__name__} at {os.path.basename(path)}:{line}"


def _culprit(error: Exception, provider: Provider | None) -> tuple[str, str, int]:
    """Return the module, file and line of the last call in the provider, or else in webmagic."""
    calls = [
        (frame.f_globals.get("__name__", ""), frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    in_provider = [call for call in calls if call[0] == type(provider).__module__]
    return (in_provider or [call for call in calls if _is_ours(call[0])])[-1]


def _is_ours(module: str) -> bool:
    return module.startswith("webmagic.")
