from types import SimpleNamespace

import pytest

from tests.archives.helpers import CSV, serve_search
from tests.support.checks import article
from tests.support.standin import Answer
from webmagic.cli import main


@pytest.fixture
def cli(web, capsys):
    """The command in this process, since starting Python each time would take most of the run."""

    def run(*arguments):
        capsys.readouterr()
        code = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def study(web, server, tmp_path):
    """An archive, evidence, with a search, a page and a data file. `web` no longer has it open."""
    serve_search(server)
    url = server.on("/page", article())
    data_url = server.on("/costs.csv", Answer(CSV, headers={"Content-Type": "text/csv"}))
    with web.archive("evidence"):
        hits, page, data = web.search("heat pump"), web.fetch(url), web.fetch(data_url)
    folder = tmp_path / "evidence"
    return SimpleNamespace(
        folder=folder, url=url, data_url=data_url, hits=hits, page=page, data=data
    )
