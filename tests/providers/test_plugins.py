"""Install the package that the manual shows as a provider, and use it from a new process."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import program
from tests.support.replies import duckduckgo_page, rows

GUIDE = Path(__file__).parents[2] / "docs" / "contributing/writing-a-provider.md"
STORIES = {
    "nbHits": 40,
    "hits": [
        {"objectID": "1", "title": "A link", "url": "https://example.org/a", "author": "first"},
        {"objectID": "2", "title": "A question", "created_at": "2024-03-05T10:00:00Z"},
    ],
}


def block(language):
    return re.search(rf"```{language}\n(.*?)```", GUIDE.read_text(encoding="utf-8"), re.DOTALL)[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Return a folder that holds the guide's package, with a broken entry point added."""
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("installed")
    project = block("toml") + 'broken = "no_such_module:Broken"\n'
    (source / "pyproject.toml").write_text(project, encoding="utf-8")
    (source / "webmagic_hackernews.py").write_text(block("python"), encoding="utf-8")
    install = [program("uv"), "pip", "install", "--python", sys.executable, "--target", target]
    subprocess.run([*install, "--offline", "--no-build-isolation", "--no-deps", source], check=True)
    return target


@pytest.fixture
def run(installed):
    def in_a_new_process(code):
        path = os.pathsep.join([str(installed), os.environ["PYTHONPATH"]])
        done = subprocess.run(
            [sys.executable, "-c", f"import json, webmagic\n{code}"],
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return in_a_new_process


def test_the_guides_provider_works_by_name(run, new_web, server):
    new_web({"providers.hackernews.base_url": server.on("/hn", STORIES)})

    found = run("print(webmagic.search('rust', provider='hackernews').to_json(orient='records'))")

    assert [(row["url"], row["published"], row["truncated"]) for row in found] == [
        ("https://example.org/a", None, True),
        ("https://news.ycombinator.com/item?id=2", "2024-03-05", True),
    ]
    assert server.requests[0].params["query"] == "rust"
    assert len(block("python").splitlines()) <= 35


def test_auto_asks_no_plugin_and_a_broken_one_stops_nothing(run, new_web, server):
    new_web({"providers.hackernews.base_url": server.on("/hn", STORIES)})
    server.on("/duckduckgo/", duckduckgo_page(rows()))

    outcomes = run("""
outcomes = [len(webmagic.search("heat pump", provider="duckduckgo"))]
for options in ({"provider": "broken"}, {"sites": ["example.net"]}):
    try:
        webmagic.search("rust", **options)
    except webmagic.WebError as error:
        outcomes.append(str(error))
print(json.dumps(outcomes))
""")

    assert outcomes[0] == 3
    assert "no_such_module" in outcomes[1]
    assert "firecrawl-keyless" in outcomes[2]  # the chain ran to its end
    assert not server.received("/hn")
