"""What the Python functions promise beyond their results: signatures, messages and listings."""

import builtins
import inspect
import sys
import typing
from datetime import timedelta
from pathlib import Path

import pandas as pd
import pytest

import webmagic
from tests.support.archives import hash_of, serve_search
from tests.support.checks import article, fails

FUNCTIONS = [name for name in dir(webmagic) if name.islower() and name[0] != "_"]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_annotation_resolves_at_run_time(name):
    for function in (getattr(webmagic, name), getattr(webmagic.Web, name)):
        parameters = set(inspect.signature(function).parameters) - {"self"}
        assert set(typing.get_type_hints(function)) == {*parameters, "return"}


def test_a_star_import_hides_nothing_of_pythons():
    names = {}
    exec("from webmagic import *", names)
    assert "search" in names
    assert names.keys() & {*sys.stdlib_module_names, *dir(builtins)} == set()
    assert (webmagic.gc.__name__, webmagic.open.__name__) == ("gc", "open")


def test_the_function_the_magic_and_the_command_list_the_same_options(shell, command):
    parameters = inspect.signature(webmagic.search).parameters
    assert (parameters["region"].default, parameters["refresh"].default) == (None, False)
    assert typing.get_type_hints(webmagic.search)["return"] is pd.DataFrame
    in_magic = shell.ipython.object_inspect_text("%web_search")
    for shown in (in_magic, command("search", "--help").stdout):
        assert "--site DOMAIN" in shown
        assert "such as en-GB" in " ".join(shown.split())
    assert "region: a language and country" in webmagic.search.__doc__


def test_an_error_names_the_argument_in_python_and_the_flag_elsewhere(shell, web, command):
    with fails("INVALID_INPUT", "sites: 'gov.uk/path'"):
        web.search("heat", sites="gov.uk/path")
    with fails("INVALID_INPUT", "--site: 'gov.uk/path'"):
        shell.run("%web_search --site gov.uk/path heat")
    assert "--site: 'gov.uk/path'" in command("search", "--site", "gov.uk/path", "heat").stderr
    with fails("INVALID_INPUT", "Did you mean limit?"):
        web.search("heat", limt=3)


def test_pack_returns_what_went_in(study, web, new_web):
    listing = web.pack("evidence")
    assert sorted(listing["kind"]) == ["fetch", "fetch", "search"]
    assert "Wrote" in listing._repr_html_()
    reader = new_web(home="reader")
    reader.archive(listing.attrs["path"], offline=True)
    assert hash_of(reader.fetch(study.url)) == hash_of(study.page)

    Path("paper.md").write_text(hash_of(study.page), encoding="utf-8")
    some = web.pack("evidence", "some.zip", only_for="paper.md", hashes_only=True)
    assert some[["hash", "content"]].values.tolist() == [[hash_of(study.page), "withheld"]]
    with fails("INVALID_INPUT", 'output="evidence.zip"'):
        web.pack("evidence", "evidence.tar")


def test_gc_and_forget_delete_only_when_told(web, server):
    serve_search(server)
    hits, page = web.search("heat pump"), web.fetch(server.on("/page", article()))
    for listing in (web.forget("heat pump"), web.gc(older_than="0d")):
        assert "Nothing was deleted: add yes=True" in listing._repr_html_()
    assert len(web.load(hash_of(hits))) == len(hits)

    assert "snapshot" in set(web.forget("heat pump", yes=True)["what"])
    with fails("WEB_NOT_RECORDED"):
        web.load(hash_of(hits))
    assert web.gc(older_than=timedelta(days=1), yes=True).empty
    web.gc(older_than=timedelta(0), yes=True)
    with fails("WEB_STORE_DAMAGED", "no longer there"):
        web.load(hash_of(page))
    with fails("INVALID_INPUT", "older_than cannot be 'soon'"):
        web.gc(older_than="soon")


def test_one_query_with_two_sets_of_options_is_two_requests(web, server):
    serve_search(server)
    both = pd.concat([web.search("heat pump", limit=limit) for limit in (1, 2)])
    assert web.changes(both)["change"].tolist() == ["same"] * 3
