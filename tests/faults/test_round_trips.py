"""Whatever a provider says, the table comes back the same from the store and the archive."""

import itertools

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tests.support import replies

# Every code point, lone surrogates and control codes included.
TEXT = st.text(st.characters(exclude_categories=()), max_size=30) | st.none()
ROW = st.fixed_dictionaries(
    {"url": TEXT.map(lambda tail: f"https://example.org/{tail}"), "title": TEXT, "snippet": TEXT}
)
NUMBERS = itertools.count()


@settings(
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.lists(ROW, max_size=4))
def test_a_snapshot_round_trips(new_web, server, listed):
    server.on("/tavily-keyless", replies.tavily_results(listed))
    request = {"queries": f"query {next(NUMBERS)}", "provider": "tavily-keyless"}
    author, reader = new_web(), new_web(home="reader")
    author.archive("evidence")

    live = author.search(**request)

    assert len(live) == len(listed)
    reader.archive("evidence", offline=True)
    assert_frame_equal(reader.search(**request), live)
    for digest in set(live["hash"]):
        assert_frame_equal(reader.load(digest), live)
