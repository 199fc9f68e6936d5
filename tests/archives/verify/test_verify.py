import json
import pickle
from pathlib import Path

import nbformat
import pytest

from tests.support.archives import (
    contents,
    flip,
    hash_of,
    object_in,
    recording_of,
    save_notebook,
    serve_search,
)
from tests.support.checks import article, fails, files_in, write

ABSENT = "sha256:" + "5" * 64


def statuses(report):
    return dict(zip(report["hash"], report["status"], strict=True))


def test_any_changed_byte_is_reported_with_its_file_and_the_citation(study, web):
    frames = [study.hits, study.page, study.data]
    paper = write("paper.md", "".join(f"A claim ({hash_of(frame)}).\n" for frame in frames))
    cited_on = {hash_of(frame): (hash_of(frame), line) for line, frame in enumerate(frames, 1)}
    cited_on |= {frame["body_hash"][0]: cited_on[hash_of(frame)] for frame in frames[1:]}
    assert len(files_in(study.folder / "objects")) == len(cited_on)
    for digest, (citation, line) in cited_on.items():
        path = object_in(study.folder, digest)
        for place in [*range(0, path.stat().st_size, 37), -1]:
            flip(path, place)
            report = web.verify(paper, "evidence")
            flip(path, place)
            faults = {row.hash: row.where for row in report.itertuples() if row.status == "altered"}
            assert set(faults) == {citation}
            assert path.name in faults[citation]
            assert f"paper.md line {line}" in faults[citation]


def test_the_command_exits_by_what_it_finds(study, command):
    paper = write("paper.md", hash_of(study.page))
    assert command("verify", paper, "evidence").returncode == 0
    object_in(study.folder, study.page["body_hash"][0]).unlink()
    done = command("verify", paper, "--archive", "evidence", "--format", "json")
    assert done.returncode == 1
    fault = json.loads(done.stdout)[0]
    assert (fault["hash"], fault["status"]) == (hash_of(study.page), "missing")


def test_finding_no_hash_fails_the_command(study, cli, web):
    write("paper.md", "All the citations fell out.")
    web.archive("empty")
    for paths in (["paper.md"], ["paper.md", "evidence"], ["empty"]):
        done = cli("verify", *paths)
        assert done.code == 1 and "No fault" not in done.out and not web.verify(*paths).ok
        assert "no hash" in (done.out + done.err).lower()


def test_faults_are_listed_and_the_rest_is_counted(web, server, cli):
    web.archive("evidence")
    pages = web.fetch([server.on(f"/{n}/", article(f"Page {n}")) for n in range(35)])
    assert cli("verify", "evidence").out == "No fault among 70 hashes: 70 ok.\n"
    flip(object_in(Path("evidence"), pages["hash"][7]))
    report = web.verify()
    assert len(report) == 70
    for shown in (cli("verify", "evidence").out, *report._repr_mimebundle_()[0].values()):
        assert [digest for digest in pages["hash"] if digest in shown] == [pages["hash"][7]]
        assert "1 altered, 69 ok" in shown and "more row" not in shown


@pytest.mark.parametrize(
    ("words", "ok"), [("Heat pumps are quite cheap", True), ("x y z w", False)]
)
def test_ok_is_the_exit_status_and_survives_a_pickle(web, server, cli, words, ok):
    web.archive("evidence")
    page = web.fetch(server.on("/page", article(text="Heat pumps are quite cheap.")))
    paper = write("paper.md", f'It says "{words}" ({hash_of(page)}).')
    assert cli("verify", paper, "evidence", "--quotes").code == int(not ok)
    both = web.verify(paper, quotes=True)
    for table, expected in ((both, ok), (web.check_quotes(paper), ok), (web.verify(paper), True)):
        assert table.ok is expected and pickle.loads(pickle.dumps(table)).ok is expected
        assert table.iloc[:0].ok is False and table[["hash"]].ok is False
    assert both[both["status"] == "ok"].ok
    assert not web.check_quotes("Nothing is quoted here.", page).ok


def test_hashes_are_found_as_authors_write_them(study, web):
    digest = hash_of(study.page)
    digits = digest[7:]
    for name, text in {
        "a.md": f"[^1]: `{digest}`",
        "b.md": f"<hash://sha256/{digits}>",
        "c.md": f"see {digest[:19]}…",
        "d.tex": rf"\texttt{{SHA256:{digits[:30].upper()}\allowbreak {digits[30:].upper()}}}",
        "e.tex": rf"sha256:\seqsplit{{{digits}}}",
        "f.bib": f"@online{{key, note = {{Snapshot {digest}}}}}",
        "h.md": f"见{digest}。 _{digest}_",
        "i.tex": rf"{digest}\linebreak a word, and {digest[:20]}\linebreak another",
        "g.py": f"webmagic.load('{digits[:10]}')",
    }.items():
        report = web.verify(write(name, text))
        assert statuses(report) == {digest: "ok", study.page["body_hash"][0]: "ok"}, name
    Path("latin.tex").write_bytes(f"café {digest}".encode("latin-1"))
    assert statuses(web.verify("latin.tex"))[digest] == "ok"


@pytest.mark.parametrize("name", ["refs.bib", "refs.ris", "refs.json"])
def test_a_bibliography_that_cite_wrote_verifies(study, web, name):
    web.cite(study.page, name)
    assert statuses(web.verify(name, "evidence"))[hash_of(study.page)] == "ok"
    assert f"cited in {name}" in web.verify(name)["where"][0]


def test_a_mistyped_hash_is_missing_and_other_peoples_digests_are_passed_over(study, web):
    digest = hash_of(study.page)
    mistyped = [
        digest + "0",
        digest[:12] + "x",
        "sha256:x" + digest[8:],
        digest[:40] + "x" + digest[41:],
        "sha256:o" + digest[8:11],
        "sha256:" + digest[7:9] + "l" + digest[10:19],
        "sha256:\u0430" + digest[8:19],
        ABSENT,
    ]
    others = f"python@sha256:{'1' * 64} --hash=sha256:{'2' * 64} sha256:HASH SHA256:uNi{'V' * 40}"
    report = web.verify(write("paper.md", " ".join([*mistyped, others])))
    assert statuses(report) == dict.fromkeys(mistyped, "missing")
    assert "2 faults" in web.verify(write("two.md", f"{ABSENT} {mistyped[1]}"))._repr_html_()


def test_a_prefix_of_two_hashes_does_not_resolve(study, web):
    digest = hash_of(study.page)
    object_in(study.folder, digest[:20] + "0" * 51).write_bytes(b"")
    report = web.verify(write("paper.md", digest[:20]), "evidence")
    assert "begins 2 hashes" in report.set_index("hash")["where"][digest[:20]]


def test_a_snapshot_with_no_recording_is_a_fault_unless_a_crash_left_it(study, web):
    recording = recording_of(study.folder, hash_of(study.hits))
    recording.unlink()
    assert statuses(web.verify("evidence"))[hash_of(study.hits)] == "missing"
    (study.folder / f".lock-{recording.name.split('.')[1]}").mkdir()
    assert set(web.verify("evidence")["status"]) == {"ok"}


def test_a_hash_that_only_the_author_has_is_missing(study, web):
    unarchived = hash_of(web.search("never archived"))
    report = web.verify(write("paper.md", unarchived), "evidence")
    assert list(report.iloc[0])[:2] == [unarchived, "missing"]
    assert "only in your own store" in report["where"][0]


def test_a_notebook_is_checked_against_the_archive_it_opens(study, new_web, server, tmp_path):
    save_notebook(
        "paper.ipynb",
        "%web_archive evidence --offline",
        "open('ran', 'w')",
        ("hits", study.hits),
        ("page[['url', 'body_hash']]", study.page[["url", "body_hash"]]),
    )
    reader = new_web(home="reader")
    server.requests.clear()
    before = contents(tmp_path)
    report = reader.verify("paper.ipynb")
    assert list(report["status"]) == ["ok", "withheld", "ok"]
    assert report["hash"][2] == study.page["body_hash"][0]
    assert "paper.ipynb cell 3" in report["where"][0]
    assert contents(tmp_path) == before
    assert not server.requests


def test_rows_beyond_the_display_count_and_a_pages_own_text_does_not(web, server):
    text = f'Pull the image title="{ABSENT}" and check it.'
    pages = web.fetch([server.on(f"/{n}/", article(f"Page {n}", text)) for n in range(25)])
    report = web.verify(save_notebook("paper.ipynb", ("pages", pages)))
    assert set(report["hash"]) == {*pages["hash"], *pages["body_hash"]}


def test_a_hash_edited_in_a_saved_table_is_missing(study, web):
    notebook = nbformat.read(save_notebook("paper.ipynb", ("page", study.page)), 4)
    shown = notebook.cells[0].outputs[0].data
    shown["text/html"] = shown["text/html"].replace(hash_of(study.page), ABSENT)
    nbformat.write(notebook, "paper.ipynb")
    assert statuses(web.verify("paper.ipynb"))[ABSENT] == "missing"


def test_the_magic_checks_the_open_archive_and_shows_faults_first(study, shell):
    with fails("INVALID_INPUT", "no archive is open"):
        shell.run("%web_verify")
    report = shell.run("%web_archive evidence", "%web_verify")
    assert list(report.columns) == ["hash", "status", "where", "stamped_at"]
    assert "No fault" in report._repr_html_()
    flip(object_in(study.folder, hash_of(study.data)))
    report = shell.run("%web_verify")
    assert list(report.iloc[0])[:2] == [hash_of(study.data), "altered"]
    assert "1 fault" in report._repr_html_()
    assert "<table" in report.groupby("status").count()._repr_html_()


def test_a_strangers_query_stays_text_in_every_display(web, server):
    serve_search(server)
    web.archive("evidence")
    web.search("<img src=x onerror=alert(1)> \u202e \x9b2J")
    flip(object_in(Path("evidence"), web.verify()["hash"][0]))
    for shown in (web.verify(), web.archive()):
        bundle = shown._repr_mimebundle_()[0]
        assert "&lt;img" in bundle["text/html"]
        assert not any(code in str(bundle[kind]) for code in "\u202e\x9b" for kind in bundle)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("absent.md", None, "Cannot read"),
        ("absent.zip", None, "no archive"),
        (".", None, "not an archive"),
        ("paper.ipynb", b"<<<<<<< HEAD", "not a readable notebook"),
        ("paper.ipynb", b'{"cells": [{"source": 1}]}', "not a readable notebook"),
        ("paper.pdf", b"%PDF-1.7", "not UTF-8 text"),
        ("paper.md", ABSENT.encode("utf-16"), "not UTF-8 text"),
    ],
)
def test_a_file_that_cannot_be_searched_is_an_error(web, name, content, words):
    if content:
        Path(name).write_bytes(content)
    with fails("INVALID_INPUT", words):
        web.verify(name)


@pytest.mark.parametrize(
    "opening",
    [
        "opened = %web_archive evidence",
        "webmagic.archive(path='evidence')",
        "webmagic.archive(Path('evidence'))",
        "webmagic.archive(r'evidence')",
    ],
)
def test_the_authors_store_does_not_hide_a_fault_in_the_notebooks_archive(study, web, opening):
    flip(object_in(study.folder, study.page["body_hash"][0]))
    save_notebook("paper.ipynb", opening, ("page", study.page))
    assert set(web.verify("paper.ipynb")["status"]) == {"altered"}


@pytest.mark.parametrize("opening", ["%web_archive renamed", "webmagic.archive(folder)"])
def test_checking_the_store_in_place_of_the_notebooks_archive_is_said(study, cli, opening):
    save_notebook("paper.ipynb", opening, ("page", study.page))
    assert "your own store was checked" in cli("verify", "paper.ipynb").out
