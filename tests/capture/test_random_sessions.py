"""A program sees the same with no archive, recording, and replaying online or offline."""

import json
import os
import random
import re
import string
from collections import Counter
from urllib.parse import urlencode

import pytest

from tests.capture.clients import CLIENTS, LIBRARIES, connect
from tests.support.standin import Answer

SEEDS = int(os.environ.get("SESSION_SEEDS", len(CLIENTS)))
NAMES = ("q", "page", "email", "version", "as-of-date", "timestamp", "sort_key", "ref", "nonce")
VALUES = ("1", "2", "a b", "a+b", "", "x,y", "50%", "true", "ann@example.org", "912345678")
IDS = ("9fceb02d0ae598e95dc970b7", "3f2504e0-4f89-41d3-9a0c-0305e82c3301")
SECRET = re.compile(r"canary\w+|REDACTED(-[0-9a-f]{16})?")


def secret(rng):
    return "canary7Hq" + "".join(rng.choices(string.ascii_letters + string.digits, k=16))


class Site:
    """Echoes a request, with whom its cookie or token belongs to and how often it has come."""

    def __init__(self):
        self.people, self.draws, self.rng = {}, Counter(), random.Random(0)

    def __call__(self, request):
        headers = {name: value for name, value in request.headers.items() if name[:2] == "x-"}
        cookies = sorted(filter(None, request.headers.get("cookie", "").split("; ")))
        carried = [*cookies, request.headers.get("authorization", "")]
        sent = re.findall(r"canary\w+|REDACTED\S*", " ".join(carried))
        said = {
            "asked": [request.path, request.params, request.form, headers, carried],
            "who": [self.people.get(one, "a stranger") for one in sent],
        }
        if request.method == "POST":
            self.draws[asked := SECRET.sub("", json.dumps(said))] += 1
            said["draw"] = self.draws[asked]
        reply = {"X-Echo": json.dumps(request.params)}
        if request.path == "/choose":
            reply["Set-Cookie"] = f"region={request.params['region']}; Path=/"
        if request.path == "/in":
            token, cookie = secret(self.rng), secret(self.rng)
            self.people[token] = self.people[cookie] = request.form["user"]
            said["granted"], reply["Set-Cookie"] = token, f"visit={cookie}; Path=/"
        return Answer(said, headers=reply)


def random_steps(rng, client):
    def some(values=VALUES):
        return {rng.choice(NAMES): rng.choice(values) for _ in range(rng.randrange(3))}

    steps, key = [], secret(rng)
    ids = IDS if client in LIBRARIES else ()  # a fetch masks an id that is named like a key
    while len(steps) < 10:
        kind = rng.choice(["get", "get", "post", "repeat", "choose", "sign in"])
        params = some(VALUES + ids) | rng.choice([{}, {}, {"api_key": key}, {"pwd": key}])
        headers = {f"X-{name}": value or "0" for name, value in some().items()}
        path = "/".join(["/echo", *rng.sample(["a", *ids], rng.randrange(2))])
        if kind == "repeat":
            steps += rng.sample(steps, min(len(steps), 2))
        elif kind == "choose":
            steps.append(("/choose", {"region": rng.choice(["uk", "de"])}, {}, None))
        elif kind == "sign in":
            steps.append(("/in", {}, {}, {"user": rng.choice(["ann", "bob"]), "password": key}))
        else:
            steps.append((path, params, headers, some() | {"n": 1} if kind == "post" else None))
    return steps


def play(client, url, steps):
    send, token, seen = connect(client), {}, []
    for path, params, headers, form in steps:
        reply = send(f"{url}{path}?{urlencode(params)}".rstrip("?"), headers | token, form)
        if granted := reply.json().get("granted"):
            token = {"Authorization": f"Bearer {granted}"}
        whole = [reply.status, reply.headers.get("x-echo"), reply.json()]
        seen.append(SECRET.sub("(secret)", json.dumps(whole)))
    return seen


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_session(seed, evidence, server):
    client, site = CLIENTS[seed % len(CLIENTS)], Site()
    steps = random_steps(random.Random(seed), client)
    server.on("/", site)
    plain = play(client, server.url, steps)
    site.draws.clear()
    evidence()
    assert play(client, server.url, steps) == plain
    sent = len(server.requests)
    for offline in (False, True):
        evidence(offline=offline)
        assert play(client, server.url, steps) == plain
    assert len(server.requests) == sent
    # A step that is new goes out live, with the real cookies and token of the replayed ones.
    evidence()
    last = json.loads(play(client, server.url, [*steps, ("/new", {}, {}, None)])[-1])[2]
    users = [form["user"] for path, _, _, form in steps if path == "/in"]
    assert set(last["who"]) == set(users[-1:])
    assert not [one for one in server.requests if "REDACTED" in repr(one)]
    assert "canary" not in evidence.stored()
