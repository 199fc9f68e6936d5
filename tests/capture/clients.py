"""Every way to send a request, behind one call, so that a test can go through each of them."""

import asyncio
import json
import urllib.error
import urllib.request
from typing import NamedTuple
from urllib.parse import urlencode

import aiohttp
import httpx
import requests

import webmagic

LIBRARIES = ["requests", "httpx", "urllib", "aiohttp"]
CLIENTS = [*LIBRARIES, "fetch", "open"]


class Seen(NamedTuple):
    status: int
    headers: dict
    text: str

    def json(self):
        return json.loads(self.text)


def connect(name):
    """Return `send(url, headers, form)`, for a new session. A form makes it a POST."""
    send = _SESSIONS[name]()

    def call(url, headers=None, form=None):
        body = None if form is None else urlencode(form).encode()
        kind = {} if form is None else {"Content-Type": "application/x-www-form-urlencoded"}
        status, lines, text = send("POST" if body else "GET", url, kind | (headers or {}), body)
        return Seen(status, {name.lower(): value for name, value in lines.items()}, text)

    return call


def _requests():
    session = requests.Session()

    def send(method, url, headers, body):
        reply = session.request(method, url, headers=headers, data=body)
        session.close()  # which keeps its cookies
        return reply.status_code, reply.headers, reply.text

    return send


def _httpx():
    cookies = httpx.Cookies().jar

    def send(method, url, headers, body):
        # Loading the system's authorities would take most of a test's time.
        with httpx.Client(cookies=cookies, verify=url.startswith("https")) as client:
            reply = client.request(method, url, headers=headers, content=body)
        return reply.status_code, reply.headers, reply.text

    return send


def _urllib():
    opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())

    def send(method, url, headers, body):
        try:
            reply = opener.open(urllib.request.Request(url, body, headers))
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.headers, reply.read().decode()

    return send


def _aiohttp():
    cookies = {}

    async def send(method, url, headers, body):
        jar = aiohttp.CookieJar(unsafe=True)  # or it would refuse those of an IP address
        async with (
            aiohttp.ClientSession(cookie_jar=jar, cookies=cookies, trust_env=True) as session,
            session.request(method, url, headers=headers, data=body) as reply,
        ):
            cookies.update({name: one.value for name, one in reply.cookies.items()})
            return reply.status, reply.headers, await reply.text()

    return lambda *request: asyncio.run(send(*request))


def _fetch(method, url, headers, body):
    row = webmagic.fetch(url, headers=headers or None, data=body).iloc[0]
    text = _open(method, row["hash"], None, None)[2] if row["status"] == "ok" else ""
    return int(row["http_status"]), json.loads(row["headers"]), text


def _open(method, url, headers, body):
    with webmagic.open(url, headers=headers or None, data=body) as file:
        return 200, {}, file.read().decode()


_SESSIONS = {
    "requests": _requests,
    "httpx": _httpx,
    "urllib": _urllib,
    "aiohttp": _aiohttp,
    "fetch": lambda: _fetch,
    "open": lambda: _open,
}
