"""Obeying robots.txt, as RFC 9309 has it, and its Crawl-delay."""

from __future__ import annotations

import re
import time
from collections.abc import Callable

from webmagic.broker.runtime.context import Context
from webmagic.broker.runtime.home import RobotsFile
from webmagic.broker.sending.attempt import origin_of
from webmagic.errors import Code, WebError
from webmagic.text import duration, one_line
from webmagic.text.urls import mask, resolve

PRODUCT_TOKEN = "webmagic"
MAX_ROBOTS_BYTES = 5_000_000  # the RFC asks for at least 500 KiB

_LIFETIME_SECONDS = 3600
_DELAY_WORTH_A_WARNING = 10
_AGENT_LINE = re.compile(r"\s*user[- ]?agent[\s:]+([^\s/#]+)", re.IGNORECASE)


class Disallowed(WebError):
    """The cause is the row's notice, and `body_hash` names the robots.txt that forbids it."""

    def __init__(self, notice: str, body_hash: str) -> None:
        super().__init__(Code.BLOCKED_URL, notice)
        self.body_hash = body_hash


class Robots:
    """Checks each hop of a batch's requests. The files are kept in the `Home` for an hour."""

    def __init__(self, context: Context, download: Callable[[str], tuple[int, str]]) -> None:
        """`download` stores the reply from an address, and returns its status and hash."""
        self._context = context
        self._download = download

    def crawl_delay(self, url: str) -> float:
        """Return the least time between requests to the site. Raises `Disallowed`."""
        origin = origin_of(url)
        if url == f"{origin}/robots.txt":
            return 0
        file = self._file(origin)
        if file.is_unavailable:
            notice = f"{origin}/robots.txt gave HTTP {file.status}, so nothing there is allowed."
            raise Disallowed(notice, file.body_hash)
        # The path is sent without its "." and ".." segments. The host plays no part in a rule.
        if not file.rules.can_fetch(resolve("", f"http://site{url[len(origin) :]}"), PRODUCT_TOKEN):
            notice = f"Not read, since the site's robots.txt disallows {one_line(mask(url), 200)}"
            raise Disallowed(notice, file.body_hash)
        delay = file.rules.crawl_delay(PRODUCT_TOKEN) or 0
        if delay >= _DELAY_WORTH_A_WARNING:
            self._context.warn(f"{origin} asks for {duration(delay)} between requests.")
        return delay

    def _file(self, origin: str) -> RobotsFile:
        from protego import Protego

        context, files = self._context, self._context.home.robots_files
        with context.home.slots.hold(f"{origin}/robots.txt", 1, context.stop):
            if not ((file := files.get(origin)) and self._is_current(file)):
                status, body_hash = self._download(f"{origin}/robots.txt")
                body = (
                    context.store.objects.read(body_hash, MAX_ROBOTS_BYTES) if status < 300 else b""
                )
                lines = body.decode("utf-8-sig", errors="replace").splitlines()
                rules = Protego.parse("\n".join(map(_with_exact_agent, lines)))
                file = files[origin] = RobotsFile(status, body_hash, rules, time.time())
        return file

    def _is_current(self, file: RobotsFile) -> bool:
        context = self._context
        if file.received >= context.started:
            return True
        is_fresh = time.time() - file.received < _LIFETIME_SECONDS
        is_stored = context.store.objects.has(file.body_hash)
        return is_fresh and is_stored and not (file.is_unavailable or context.mode.refresh)


def _with_exact_agent(line: str) -> str:
    """Protego would take a group for "web" as ours, and one for "webmagic/1.0" as another's."""
    if not (found := _AGENT_LINE.match(line)):
        return line
    name = found[1].lower().strip("*") or "*"
    return f"User-agent: {name if name in ('*', PRODUCT_TOKEN) else 'another'}"
