"""What Windows does differently, simulated."""

import os
import re
import subprocess
import sys

from tests.support import replies
from tests.support.checks import article, files_in

AWKWARD = ['what? <a|b> "c": d\\e/f*', "CON", "nul.txt", "ends with a dot.", "热泵", "Case", "case"]


def test_file_names_are_legal_short_and_differ_by_more_than_case(web, server, tmp_path):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows()))
    web.archive("evidence")
    web.search([*AWKWARD, "long " * 90])
    web.fetch(server.on("/" + "deep/" * 200, article()) + "?a=b:c")

    paths = [path.relative_to(tmp_path) for path in files_in(tmp_path)]

    assert len({str(path).lower() for path in paths}) == len(paths) > 20
    assert max(len(str(path)) for path in paths) <= 100  # of 260, the rest being the user's
    for part in {part for path in paths for part in path.parts}:
        assert re.fullmatch(r"[\w.-]*\w", part, re.ASCII)
        assert not re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d", part.partition(".")[0])


def test_a_replace_that_a_scanner_holds_up_is_tried_again(web, server, monkeypatch):
    real_replace, refused = os.replace, []

    def replace(source, destination):
        if refused.count(source) < 2:
            refused.append(source)
            raise PermissionError(13, "Access is denied")
        real_replace(source, destination)

    monkeypatch.setattr(os, "replace", replace)
    web.archive("evidence")
    web.configure({"search.limit": 3})
    frame = web.fetch(server.on("/page", article()))
    assert refused
    assert web.load(frame["hash"][0])["title"][0] == "Heat pumps"


def test_nothing_depends_on_the_default_encoding(web, server, tmp_path):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(2, "热泵 größe")))
    (tmp_path / "queries.txt").write_text("热泵\n", encoding="utf-8")
    legacy = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    legacy |= {"PYTHONIOENCODING": "cp1252", "PYTHONWARNDEFAULTENCODING": "1"}

    def run(*arguments):
        command = [sys.executable, "-m", "webmagic", *arguments]
        done = subprocess.run(command, env=os.environ | legacy, capture_output=True, check=True)
        assert b"encoding" not in done.stderr
        return done.stdout.decode()

    search = ("search", "--archive", "evidence", "--from", "queries.txt")
    assert "热泵 größe 1" in run(*search)
    (tmp_path / "hits.csv").write_text(run(*search, "--offline", "--format=csv"), encoding="utf-8")
    run("verify", "evidence")
    run("pack", "evidence")
    run("cite", "hits.csv", "refs.bib")
    assert "热泵" in (tmp_path / "refs.bib").read_text(encoding="utf-8")
