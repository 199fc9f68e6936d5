"""However a reply is damaged, the result is well-formed rows or a WebError."""

import copy
import json
import random
import re
from datetime import date

import pytest

from tests.support import replies
from tests.support.replies import READER_REPLIES, SEARCH_REPLIES, works
from tests.support.standin import Answer
from webmagic import WebError

ROUNDS = 16
ODD_VALUES = [None, True, -1, 10**30, 1.5, "", "\ud83d", "\x1b[2J", "0000-13-45", [], [None], {}]
ODD_TEXT = ["", "<", '"', "&#xD800;", "\x00", "</div>", "<!--", "%ff", "<p><b>", "javascript:"]


def places(value):
    """Yield every (container, key) in a JSON value."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def damaged(reply, chance):
    if callable(reply):  # an answer in several steps, of which some are left whole
        return lambda request: chance.choice([whole := reply(request), damaged(whole, chance)])
    body = reply.body if isinstance(reply, Answer) else reply
    if isinstance(body, str):
        start = chance.randrange(len(body))
        end = start + chance.choice([0, 3, 30, len(body)])
        return body[:start] + chance.choice(ODD_TEXT) + body[end:]
    body = copy.deepcopy(body)
    container, key = chance.choice(list(places(body)))
    if chance.random() < 0.25:
        del container[key]
    else:
        container[key] = chance.choice(ODD_VALUES)
    return json.dumps(body).encode()


def check_cells(frame):
    for text in [*frame.title.dropna(), *frame.author.dropna()]:
        assert isinstance(text, str)
        assert not re.search("[\x00-\x1f\ud800-\udfff]", text)
    for day in frame.published.dropna():
        assert date.fromisoformat(day).isoformat() == day


@pytest.mark.parametrize("provider", SEARCH_REPLIES)
def test_a_damaged_search_reply(ready_web, server, provider):
    web, chance = ready_web(), random.Random(provider)
    reply = SEARCH_REPLIES[provider](works(2, "heat pump"))
    answered = 0
    for number in range(ROUNDS):
        server.on(f"/{provider}/", body := damaged(reply, chance))
        try:
            found = web.search(f"heat pump {number % 10}", provider=provider, refresh=True)
        except WebError as error:
            assert error.code in ("WEB_PROVIDER_UPSTREAM", "WEB_PROVIDER_EMPTY"), body
            continue
        answered += 1
        check_cells(found)
        assert found.url.str.match("https?://").all(), body
        if found.empty:  # only a reply that no longer lists a result may read as "none"
            assert "heat pump" not in str(body), body
    assert answered


@pytest.mark.parametrize("reader", READER_REPLIES)
@pytest.mark.parametrize("status", [200, 404])
def test_a_damaged_reading(ready_web, server, reader, status):
    web, chance = ready_web(), random.Random(reader)
    reply = READER_REPLIES[reader]("The text.", status=status)
    answered = 0
    for _ in range(ROUNDS // 2):
        server.on(f"/{reader}", body := damaged(reply, chance))
        try:
            found = web.fetch("https://example.org/x", provider=reader, refresh=True)
        except WebError as error:
            assert error.code in ("WEB_PROVIDER_UPSTREAM", "WEB_PROVIDER_EMPTY"), body
            continue
        answered += 1
        check_cells(found)
        assert (found.status[0] == "ok") == found.text.notna()[0], body
    assert answered


@pytest.mark.parametrize(
    ("provider", "reply"),
    [("tavily", replies.tavily_usage()), ("firecrawl", replies.firecrawl_credits())],
)
def test_a_damaged_balance(new_web, server, provider, reply):
    chance = random.Random(provider)
    for number in range(ROUNDS // 2):
        server.on(f"/{provider}/", damaged(reply, chance))
        web = new_web({f"providers.{provider}.api_key": "test-key"}, home=f"home{number}")
        row = web.quota().loc[provider]
        assert row[["remaining", "error"]].notna().sum() == 1 or "no limit" in str(row.note)
