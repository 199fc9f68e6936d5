"""urllib3, and so requests. `urlopen` is the last call before a connection is taken."""

from __future__ import annotations

import functools
import inspect
import io
from typing import Any

from webmagic.capture.hooks.hook_support import (
    READ_BYTES,
    Patch,
    Unsupported,
    attach_body,
    current_recorder,
    sending,
)
from webmagic.capture.hooks.wire import http_response
from webmagic.capture.messages import Outgoing, ReplyHead, target_of
from webmagic.capture.replies.playback import Playback
from webmagic.capture.replies.tap import Tap
from webmagic.net.proxies import bracketed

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
            head, body = step.head, _replayed(sent, step)
        else:
            if real := sent.redeemed:
                url = target_of(real.url) if url.startswith("/") else real.url
                options |= {"headers": real.headers, "body": real.content or options["body"]}
            with sending(sent, step):
                live = original(self, method, url, **(options | _UNREAD if step else options))
            if not step:
                return live
            head = ReplyHead.of(live.status, live.reason, live.headers.items())
            retries, body = live.retries, _tapped(sent, head, live, step)
        is_parsed = hasattr(body, "msg")
        return urllib3.HTTPResponse(
            body=body,
            original_response=body if is_parsed else None,  # where requests looks for cookies
            headers=urllib3.HTTPHeaderDict(body.msg.items() if is_parsed else head.headers),
            status=head.status,
            reason=head.reason,
            version=11,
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
    return f"{pool.scheme}://{bracketed(pool.host)}{f':{pool.port}' if pool.port else ''}{url}"


def _replayed(sent: Outgoing, playback: Playback) -> Any:
    names = {name.lower() for name, _ in playback.head.headers}
    is_plain = "content-length" in names and names.isdisjoint(("set-cookie", "transfer-encoding"))
    if is_plain and playback.body is not None:
        return io.BytesIO(playback.body)  # which spares parsing the head
    return http_response(sent.method, playback.head, playback.chunks(), playback.close)


def _tapped(sent: Outgoing, head: ReplyHead, live: Any, tap: Tap) -> Any:
    def close() -> None:
        try:
            tap.close()
        finally:
            live.close()  # after a whole body, its connection is already back in the pool
            live.release_conn()

    tap.start(head)
    chunks = iter(lambda: live.read1(READ_BYTES, decode_content=False), b"")
    return http_response(sent.method, head, tap.read(chunks), close)
