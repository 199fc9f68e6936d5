"""Jina Reader, which renders a page in a browser of its own."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from webmagic.errors import Code, WebError
from webmagic.model import Reading, Reply, Request, Setting, Target
from webmagic.providers.common.json_fields import dig, envelope, integer
from webmagic.providers.provider import Reader
from webmagic.text import string
from webmagic.text.dates import iso_day

_ERROR_LINE = re.compile(r"(\w+Error): .*")
_ERROR_CODES = {
    "AuthenticationRequiredError": Code.UNAUTHORIZED,
    "AuthenticationFailedError": Code.UNAUTHORIZED,
    "InsufficientBalanceError": Code.QUOTA_EXCEEDED,
    "RateLimitTriggeredError": Code.RATE_LIMITED,
}
_TARGET_ERROR = re.compile(r"Target URL returned error (\d{3})")
_IMAGE = re.compile(r"[^?#]*\.(?:png|jpe?g|gif|webp|avif|bmp|tiff?)(?:[?#]|$)", re.IGNORECASE)


class Jina(Reader):
    name = "jina"
    title = "Jina Reader"
    min_interval_seconds = 3  # twenty a minute without a key
    keyed_interval_seconds = 60 / 500
    key_env = "JINA_API_KEY"
    key_optional = True
    complaint_paths = ("message",)
    storage_terms = "Not verified."
    options: ClassVar[Mapping[str, Setting]] = {
        "base_urls": Setting(
            ["https://r.jina.ai", "https://r.jinaai.cn"],
            "The endpoints, in the order tried. Each that is tried sees the URL and the key.",
        ),
    }

    def read_requests(self, target: Target) -> Sequence[Request]:
        headers = {"Accept": "application/json"}
        if target.refresh:
            headers["X-No-Cache"] = "true"
        # A base_url that is set must never be passed over for the public endpoints.
        endpoints = [self.base_url] if self.base_url else self.settings["base_urls"]
        return [
            Request("GET", f"{endpoint.rstrip('/')}/{target.url}", headers=headers)
            for endpoint in endpoints
        ]

    def failure(self, reply: Reply) -> WebError | None:
        body = envelope(reply)
        if reply.status == 200:  # which an error sometimes has
            if (status := integer(dig(body, "code"))) and status >= 400:
                reply = replace(reply, status=status)
            elif body is None and (line := _ERROR_LINE.match(reply.text)):
                return self.error(_ERROR_CODES.get(line[1], Code.UPSTREAM), reply)
        if reply.status == 429:
            return self.error(Code.RATE_LIMITED, reply, integer(dig(body, "retryAfter")))
        if reply.status == 401 and not self.has_key:
            fix = "Jina needs a key on this network: set one in %web_settings."
            return self.error(Code.UNAUTHORIZED, reply, fix=fix)
        return super().failure(reply)

    def complaint(self, reply: Reply) -> str:
        line = _ERROR_LINE.match(reply.text)
        return line[0] if line else super().complaint(reply)

    def parse_reading(self, reply: Reply, target: Target) -> Reading:
        if not reply.body.strip():
            return Reading(text="")
        body = envelope(reply)
        page = _from_text(reply.text) if body is None else body["data"]
        warning = string(page.get("warning")) or ""
        # Older servers give the target's status only in the warning.
        warned = _TARGET_ERROR.search(warning)
        status = int(warned[1]) if warned else integer(page.get("httpStatus"))
        outcome = "http_error" if status and status >= 400 else "ok"
        final_url = string(page.get("finalUrl"))
        notices = [
            f"jina: {line}"
            for line in warning.splitlines()
            if line.strip() and not _TARGET_ERROR.search(line)
        ]
        if _IMAGE.match(final_url or target.url):
            notices.append("For an image, jina's text is a generated description.")
        return Reading(
            "blocked" if "requiring CAPTCHA" in warning else outcome,
            status,
            final_url,
            text=string(page.get("content")) or "",
            title=string(page.get("title")),
            # In HTTP's date format this field is a time of modification, not of publication.
            published=iso_day(page.get("publishedTime")),
            notices=notices,
        )


def _from_text(text: str) -> dict[str, Any]:
    """Read the text form of a reply into the fields of the JSON form."""
    head, content = re.split(r"(?m)^Markdown Content:", text, maxsplit=1)

    def lines(label: str) -> str:
        return "\n".join(re.findall(rf"(?m)^{label}:(.*)", head))

    return {
        "title": lines("Title"),
        "publishedTime": lines("Published Time"),
        "warning": lines("Warning").replace("\n ", "\n"),
        "content": content,
    }
