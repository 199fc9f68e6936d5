"""urllib, and so pandas. `do_open` sends one hop, below redirects, cookies and authentication."""

from __future__ import annotations

import contextlib
import copy
import functools
from typing import Any

from webmagic.capture.hooks.hook_support import (
    READ_BYTES,
    Patch,
    attach_body,
    current_recorder,
    sending,
)
from webmagic.capture.hooks.wire import http_response
from webmagic.capture.messages import Outgoing, ReplyHead, target_of
from webmagic.capture.replies.playback import Playback
from webmagic.capture.replies.tap import Tap


def patches(module: Any) -> list[Patch]:
    return [Patch(module.AbstractHTTPHandler, "do_open", _wrap)]


def _wrap(original: Any) -> Any:
    @functools.wraps(original)
    def do_open(self: Any, http_class: Any, req: Any, **options: Any) -> Any:
        if not (req.host and (recorder := current_recorder())):
            return original(self, http_class, req, **options)
        sent = Outgoing("urllib", req.get_method(), req.full_url, req.header_items())
        if (body := attach_body(recorder, sent, req.data, "latin-1")) is not req.data:
            req.data = body
        step = recorder.begin(sent)
        if isinstance(step, Playback):
            response = http_response(sent.method, step.head, step.chunks(), step.close)
        else:
            with sending(sent, step):
                live = original(self, http_class, _to_send(req, sent), **options)
            if not step:
                return live
            response = _tapped(sent, live, step)
        response.url, response.msg = req.get_full_url(), response.reason
        return response

    return do_open


def _to_send(req: Any, sent: Outgoing) -> Any:
    if not (real := sent.redeemed):
        return req
    req = copy.copy(req)
    req.headers, req.unredirected_hdrs = {}, {}
    req.data = real.content or req.data  # first, since this drops any Content-Length
    req.headers.update(real.headers)
    req.selector = real.url if "://" in req.selector[:8] else target_of(real.url)
    return req


def _tapped(sent: Outgoing, live: Any, tap: Tap) -> Any:
    def close() -> None:
        with contextlib.closing(live):
            tap.close()

    head = ReplyHead.of(live.status, live.reason, live.headers.items())
    tap.start(head)
    return http_response(
        sent.method, head, tap.read(iter(lambda: live.read1(READ_BYTES), b"")), close
    )
