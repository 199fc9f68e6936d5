"""urllib3, and so requests. `urlopen` is the last call before a connection is taken."""

from __future__ import annotations

import functools
import inspect
from typing import Any

from webmagic.capture.hooks.shared import (
    READ_BYTES,
    Patch,
    Unsupported,
    attach_body,
    current_recorder,
    sending,
)
from webmagic.capture.hooks.wire import http_response
from webmagic.capture.messages import Outgoing, ReplyHead
from webmagic.capture.playback import Playback
from webmagic.capture.tap import Tap

_UNREAD = {"preload_content": False, "decode_content": False, "release_conn": False}


def patches(module: Any) -> list[Patch]:
    if "read1" not in vars(module.HTTPResponse):
        raise Unsupported("capture needs version 2.2 or later")
    return [Patch(module.HTTPConnectionPool, "urlopen", functools.partial(_wrap, module))]


def _wrap(urllib3: Any, original: Any) -> Any:
    names = list(inspect.signature(original).parameters)[3:]

    @functools.wraps(original)
    def urlopen(self: Any, method: str, url: str, *more: Any, **options: Any) -> Any:
        if not (recorder := current_recorder()):
            return original(self, method, url, *more, **options)
        options.update(zip(names, more, strict=False))
        headers = self.headers if options.get("headers") is None else options["headers"]
        sent = Outgoing("urllib3", method, _whole_url(self, url), headers.items())
        options["body"] = attach_body(recorder, sent, options.get("body"), "utf-8")
        step = recorder.begin(sent)
        if isinstance(step, Playback):
            retries = urllib3.Retry.from_int(options.get("retries"), default=self.retries)
            inner = http_response(sent.method, step.head, step.chunks(), step.close)
        else:
            with sending(sent, step):
                live = original(self, method, url, **(options | _UNREAD if step else options))
            if not step:
                return live
            retries, inner = live.retries, _tapped(sent, live, step)
        return urllib3.HTTPResponse(
            body=inner,
            original_response=inner,  # where requests looks for cookies
            headers=urllib3.HTTPHeaderDict(inner.msg.items()),
            status=inner.status,
            reason=inner.reason,
            version=inner.version,
            pool=self,
            retries=retries,
            request_method=sent.method,
            request_url=url,
            preload_content=options.get("preload_content", True),
            decode_content=options.get("decode_content", True),
            enforce_content_length=options.get("enforce_content_length", True),
        )

    return urlopen


def _whole_url(pool: Any, url: str) -> str:
    if not url.startswith("/"):
        return url  # as a proxy is given it
    host = f"[{pool.host}]" if ":" in pool.host and not pool.host.startswith("[") else pool.host
    return f"{pool.scheme}://{host}{f':{pool.port}' if pool.port else ''}{url}"


def _tapped(sent: Outgoing, live: Any, tap: Tap) -> Any:
    def close() -> None:
        live.close()  # after a whole body, its connection is already back in the pool
        live.release_conn()
        tap.close()

    head = ReplyHead.of(live.status, live.reason, live.headers.items())
    tap.start(head)
    chunks = iter(lambda: live.read1(READ_BYTES, decode_content=False), b"")
    return http_response(sent.method, head, tap.read(chunks), close)
