import pytest

from tests.support.standin import Answer


class Fetched:
    """A PDF as a user has it after fetching it."""

    def __init__(self, web, frame):
        self.web, self.frame, self.row = web, frame, frame.iloc[0]
        self.text = self.row.text
        self.notice = self.row.notice if isinstance(self.row.notice, str) else ""

    def quote(self, words):
        return self.web.quote(self.row.hash, words)

    def tables(self):
        return self.web.tables(self.row.hash)


@pytest.fixture
def fetch(web, server):
    def fetch(body):
        answer = Answer(body, headers={"Content-Type": "application/pdf"})
        return Fetched(web, web.fetch(server.on("/file", answer)))

    return fetch
