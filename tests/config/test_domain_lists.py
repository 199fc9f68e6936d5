import json

import pytest

from tests.support.checks import fails

NAME = "search.exclude_domains"


@pytest.mark.parametrize("typed", [["spam", ".org"], ["-reddit.com"], ["a.com", "and"], ["org"]])
def test_configure_refuses_a_mistyped_domain(web, home, typed):
    with fails("INVALID_INPUT", "is not a domain"):
        web.configure({"search.limit": 3, NAME: typed})
    assert not (home / "state.json").exists()


def test_what_was_once_accepted_still_loads_and_can_be_added_to(new_web, home):
    web = new_web({"permissions.deny_hosts": ["intranet"]})
    old = ["spam", "org", "-reddit.com"]
    (home / "state.json").write_text(json.dumps({"format": 1, "settings": {NAME: old}}))

    web.configure({NAME: [*web.settings().loc[NAME, "value"], "a.com"]})

    values = web.settings()["value"]
    assert (values[NAME], values["permissions.deny_hosts"]) == ([*old, "a.com"], ["intranet"])
