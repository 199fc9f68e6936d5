"""Replies that come before the real one, and must not take its place."""

import pytest

from tests.support.standin import Answer
from webmagic import WebError

SAML = (
    "<title>Shibboleth Authentication Request</title><form method=post>"
    "<input type=hidden name=SAMLRequest value=x><noscript>Press Continue</noscript></form>"
)
EMAIL_FIRST = "<title>Sign in to Atlas</title><form><input type=email><button>Next</button></form>"


@pytest.mark.parametrize(
    "first", [b"\n\n", b"\xef\xbb\xbf", b"\xef\xbb\xbf\r\n", SAML, EMAIL_FIRST]
)
def test_the_file_comes_on_the_next_run(web, server, first):
    url = server.on("/export", Answer(first), b"a,b\n1,2\n")
    web.archive("evidence")
    with pytest.raises(WebError) as raised:
        web.open(url)
    assert "--" not in str(raised.value)  # a Python caller is told of arguments
    with web.open(url) as file:
        assert file.read() == b"a,b\n1,2\n"
