"""A fetch's identity in recordings of formats 1 and 2."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from webmagic.model import canonical_json
from webmagic.request.typed.api_arguments import PostBody
from webmagic.text.credentials import MASK, classify, classify_header, fingerprint
from webmagic.text.urls import host_of, mask_as_format_2, parameters, without_parameters


class EarlierFetch:
    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        body: PostBody | None,
        known: Collection[str] = (),
    ) -> None:
        self._url, self._headers, self._body, self._known = url, headers, body, known
        self.subject, self._in_url = mask_as_format_2(url, known)
        values = [(f"header:{n}", v, classify_header(n, v, known)) for n, v in headers.items()]
        fields = _fields("", body.tree) if body else ()
        values += [(f"body:{n}", v, classify(n, v, known)) for n, v in fields]
        self._secrets = [(at, value) for at, value, kind in values if value and kind != "data"]
        if body and body.tree is None:
            self._secrets += [("body:", one) for one in known if one.encode() in body.content]
        values += [(f"query:{n}", v, classify(n, v, known)) for n, v in parameters(url)]
        keys = {at for at, _, kind in values if kind == "key"}
        keys -= {at for at, _, kind in values if kind != "key"}
        segments = enumerate(_path_and_rest(url)[0], -2)
        keys |= {f"path:{at}" for at, one in segments if at > 0 and unquote(one) in known}
        self.key_places = sorted(keys)
        hidden = dict(self._secrets)
        shown = {n: MASK if f"header:{n}" in hidden else v for n, v in headers.items()}
        self.options: dict[str, Any] = {"headers": shown} if shown else {}
        if body:
            tree = _without(body.tree, keys)
            said = body.content if tree is None else json.dumps(tree, sort_keys=True).encode()
            self.options[body.option] = "sha256:" + hashlib.sha256(said).hexdigest()

    @cached_property
    def credential(self) -> str | None:
        if not (self._secrets or self.key_places):
            return None if self._url == self.subject else fingerprint(self._url, self.subject)
        known = (one for one in self._known if one in unquote(self._url))
        secrets = {*self._in_url, *known, *(value for _, value in self._secrets)} - {MASK}
        if not secrets:
            return None
        slow = fingerprint(ascii(sorted(secrets)), host_of(self._url))
        whole = self._url + (ascii(sorted(self._secrets)) if self._secrets else "")
        return hashlib.sha256(ascii([slow, whole]).encode()).hexdigest()[:24]

    def keyless(self, places: Collection[str] = ()) -> EarlierFetch:
        """Return it without its keys, and without whatever stands in these places."""
        dropped = {*self.key_places, *places}
        url = without_parameters(self._url, lambda name, _: f"query:{name}" in dropped)
        segments, rest = _path_and_rest(url)
        kept = (MASK if f"path:{at}" in dropped else one for at, one in enumerate(segments, -2))
        headers = {n: v for n, v in self._headers.items() if f"header:{n}" not in dropped}
        body = self._body and self._body._replace(tree=_without(self._body.tree, dropped))
        return EarlierFetch("/".join(kept) + rest, headers, body)

    @property
    def digest(self) -> str:
        parts = [self.subject, self.options, self.credential]
        return hashlib.sha256(canonical_json(parts)).hexdigest()[:24]


def _fields(name: str, tree: Any) -> Iterator[tuple[str, str]]:
    if isinstance(tree, dict | list):
        for pair in tree.items() if isinstance(tree, dict) else ((name, one) for one in tree):
            yield from _fields(*pair)
    else:
        yield name, "" if tree is None else str(tree)


def _without(tree: Any, places: Collection[str]) -> Any:
    if isinstance(tree, dict):
        return {n: _without(v, places) for n, v in tree.items() if f"body:{n}" not in places}
    return [_without(one, places) for one in tree] if isinstance(tree, list) else tree


def _path_and_rest(url: str) -> tuple[list[str], str]:
    """Split at slashes, up to the query. The path's segments are the fourth onwards."""
    start = url.partition("#")[0].partition("?")[0]
    return start.split("/"), url[len(start) :]
