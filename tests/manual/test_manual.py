"""The manual's examples run, its links lead somewhere, and its tables agree with the code.

The pages on providers, settings, reviews and the archive format are checked beside their subjects.
"""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import webmagic
from tests.support import replies
from tests.support.checks import article
from tests.support.needs import program
from tests.support.standin import Answer
from webmagic.errors import Code

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def examples(name, language):
    # What is made from docstrings runs in test_docstrings.py.
    written = re.sub(r"<!-- From here.*<!-- End of", "", page(name), flags=re.DOTALL)
    found = re.findall(rf"^```{language}\n(.*?)^```", written, re.DOTALL | re.MULTILINE)
    assert found
    return found


def first_column(name):
    cells = re.findall(r"^\| (`[^|]*) \|", page(name), re.MULTILINE)
    return {word for cell in cells for word in re.findall(r"`([\w-]+)", cell)}


@pytest.fixture
def example_org(server, sites):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(5)))
    sites.on("/", lambda request: article(f"Page {request.path}"))
    sites.on("/data.csv", Answer(b"year,pumps\n2024,98\n", headers={"Content-Type": "text/csv"}))
    return sites


@pytest.mark.parametrize(
    ("name", "language"),
    [
        ("README.md", "ipython"),
        ("docs/reference/magics.md", "ipython"),
        ("docs/reference/python.md", "python"),
    ],
)
def test_the_cells_run(shell, example_org, name, language):
    shell.run(*examples(name, language))
    assert set(shell.names["pages"]["status"]) == {"ok"}


def test_the_api_examples_run(shell, sites, monkeypatch):
    monkeypatch.setenv("FRED_API_KEY", "k3y0123456789abcdef")
    sites.on("/series", lambda request: {"asked": request.params["series_id"]})
    link = '<https://example.org/records?page=2&api_key=k3y0123456789abcdef>; rel="next"'
    sites.on("/records", Answer([1], headers={"Link": link}), [2])
    shell.run(*examples("docs/reference/apis.md", "python"))
    assert (shell.names["series"], shell.names["records"]) == ({"asked": "CPI"}, [1, 2])


def test_the_error_example_runs(shell, capsys):
    shell.run(*examples("docs/reference/errors.md", "python"))
    assert capsys.readouterr().out == "INVALID_INPUT []\n"


def run_commands(script, **options):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = [program("sh"), "-ec", script]
    return subprocess.check_output(
        command, env=os.environ | {"PATH": path}, encoding="utf-8", **options
    )


def test_the_commands_run(web, example_org):
    assert run_commands(examples("docs/reference/command.md", "sh")[0]).count("0. heat pump 1") == 2


def test_every_error_code_is_listed():
    assert first_column("docs/reference/errors.md") == set(Code)


def test_the_reference_is_what_the_docstrings_and_help_say():
    for path, text in runpy.run_path(str(ROOT / "docs/write_reference.py"))["pages"]().items():
        assert page(path) == text, "Run python docs/write_reference.py"


def test_the_reference_has_every_function():
    functions = {name for name in dir(webmagic) if name.islower() and name[0] != "_"}
    assert set(re.findall(r"^### `([a-z_]+)`", page("docs/reference/python.md"), re.M)) == functions


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *ROOT.glob("docs/**/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page(path), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (path.parent / target).exists(), target
