"""What is typed in a cell, and what reaches the provider."""

import contextlib
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import webmagic
from tests.support import replies
from tests.support.checks import article, fails
from tests.support.standin import Answer

AWKWARD = [
    *("what is CRISPR?", "what's CRISPR?", "under $100", "regex a{3} {x}", "#metoo", "C++?"),
    *('"heat pump" -site:x.org', "-nasa budget", "'tis the \"open", "蛋白质折叠是什么?", "a = b"),
    *("50% of (x", "a  b", "why??", "path\\to", "1. FC Köln", "—why not"),
]


@pytest.fixture
def sent(server):
    server.on("/duckduckgo", replies.duckduckgo_page(replies.rows(3)))
    return lambda: [request.form["q"] for request in server.received("/duckduckgo")]


@pytest.mark.parametrize(
    "form",
    [
        "%web_search {}",
        "hits = %web_search --limit 2 {}",
        "%%web_search\n\n{}\n\n",
        "%%web_search {}",
        "/web-refresh {}",
        "if True:\n    hits = %web_search {}\nlen(hits)",
    ],
)
def test_a_query_arrives_exactly_as_typed(shell, sent, form):
    shell.names["x"] = "expanded"
    for query in AWKWARD:
        shell.run(form.format(query))
    assert sent() == AWKWARD


def test_flags_reach_the_api(shell, server, web):
    server.on("/tavily-keyless", replies.tavily_results(replies.rows(3)))
    shown = shell.run(
        "%web_search --to hits --provider=tavily-keyless --limit 2 --site example.org, a.org "
        '--site b.org --exclude "c.org" --since week --region en_gb --keep-going -- --force push'
    )
    body = server.requests[0].json
    assert (body["query"], body["max_results"], body["time_range"]) == ("--force push", 2, "week")
    assert body["include_domains"] == ["a.org", "b.org", "example.org"]
    assert (body["exclude_domains"], body["country"]) == (["c.org"], "united kingdom")
    assert shown is shell.names["hits"]


@pytest.mark.parametrize(
    "source",
    ["'a\\nb'", "['a', 'b']", "pd.Series(['a', None, 'b'])", "pd.DataFrame({'query': [*'aab']})"],
)
def test_from_takes_any_kind_of_list(shell, sent, source):
    shell.names["pd"] = pd
    frame = shell.run(f"queries = {source}", "%%web_search --from queries")
    assert frame["query"].tolist() == [*"aaabbb"]


def test_from_sees_a_functions_own_variables(shell, server):
    shell.names["hits"] = pd.DataFrame({"url": [server.on("/page", article())]})
    frame = shell.run(
        "def read(mine):\n    out = %web_fetch --from mine\n    return out\nread(hits)"
    )
    assert frame["title"].tolist() == ["Heat pumps"]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("%web_search", "empty"),
        ("%%web_search", "empty"),
        ("%web_search --limt 3 x", "Did you mean --limit?"),
        ("%web_search --lim 3 x", "no flag --lim"),
        ("%web_search --limit", "needs a value"),
        ("%web_search --to --limit 3 x", "needs a value"),
        ("%web_search --limit heat pump", "--limit cannot be 'heat'"),
        ("%web_search --limit 1 --limit 2 x", "twice"),
        ("%web_search --refresh=no x", "takes no value"),
        ("%web_search --to 2x x", "not a variable"),
        ("%web_search --from nowhere", "no such variable"),
        ("%web_search --from In x", "both"),
        ("%web_fetch --limit 3 example.org", "no flag --limit"),
        ("%web_fetch --at 2020-01-01 example.org", "wayback"),
        ("%web_fetch", "No URL"),
        ("%web_search -limit 3 heat", "looks like --limit"),
        ("%web_search heat -limit 3", "looks like --limit"),
        ("%web_search heat --limt 3", "looks like --limit"),
        ("%web_search heat --site=gov.uk pumps", "looks like --site"),
        ("%web_search heat –refresh", "looks like --refresh"),
        ("%%web_search\n--provider exa\nheat", "looks like --provider"),
        ("%%web_fetch\nexample.org\n--refresh", "looks like --refresh"),
        ("/web-refresh heat --limt 3", "looks like --limit"),
        ("/web-search heat", "Write %web_search"),
        ("hits = /web_fetch example.org?", "Write %web_fetch"),
        ("%web-archive evidence", "Write %web_archive"),
        ("hits = []\n%web_fetch hits", "--from hits"),
        ("hits = []\n%web_fetch hits.url", "--from NAME"),
        ("%web_fetch $url", "--from url"),
        ("%web_fetch {url}", "--from url"),
        ("query = 'heat'\n%web_search {query}", "--from query"),
        ("/web-usage today", "no arguments"),
        ("/web-refresh %web_archive x", "cannot be refreshed"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_sent(shell, server, cell, cause):
    with fails("INVALID_INPUT", cause):
        shell.run(cell)
    assert not server.requests


def test_a_flag_after_the_query_is_sent_as_typed_with_a_warning(shell, sent):
    with pytest.warns(webmagic.WebWarning, match="Flags go first"):
        shell.run("%web_search git log --since")
    assert sent() == ["git log --since"]


@pytest.mark.parametrize(
    ("cell", "queries"),
    [
        ("%web_search git push --force --include tags", ["git push --force --include tags"]),
        ("%web_search speed -limit", ["speed -limit"]),
        ("%web_search $AAPL", ["$AAPL"]),
        ("%web_search -- heat --limit 3", ["heat --limit 3"]),
        ("%%web_search --\n--provider exa", ["--provider exa"]),
        ("%%web_search --to x # comment on --limit 3\nheat", ["heat"]),
        ("%%web_search #metoo\nheat", ["#metoo", "heat"]),
        ("%web_search # of heat pumps", ["# of heat pumps"]),
        ("asked = 'heat'\n%web_search --from asked  # note", ["heat"]),
        ("/web_refresh 31415926", ["31415926"]),
    ],
)
def test_comments_are_dropped_and_other_flags_are_kept(shell, sent, cell, queries):
    shell.run(cell)
    assert sorted(sent()) == queries


@pytest.mark.parametrize("line", ["--from url  # note on --limit", "{} --to x # note"])
def test_a_fetch_may_end_in_a_comment(shell, server, line):
    url = shell.names["url"] = server.on("/page", article())
    assert shell.run("%web_fetch " + line.format(url))["url"].tolist() == [url]


@pytest.mark.parametrize("magic", ["%web_search", "%%web_fetch", "%web_archive"])
def test_help_is_a_flag(shell, capsys, magic):
    shell.run(f"{magic} --help")
    assert "Examples::" in capsys.readouterr().out


def test_a_file_that_is_no_archive_is_not_called_damaged(shell, tmp_path):
    nbformat.write(nbformat.v4.new_notebook(), tmp_path / "paper.ipynb")
    with fails("INVALID_INPUT", "paper.ipynb is not an archive"):
        shell.run("%web_archive paper.ipynb")


def test_usage_counts_the_requests_that_left(shell, server):
    moved = server.on("/old", Answer("", 302, headers={"Location": server.on("/new", article())}))
    shell.run(f"%web_fetch {moved}", f"%%web_fetch\n{moved}\nnot an address")
    assert shell.run("/web_usage").loc["total", ["fetches", "sent"]].tolist() == [3, 2]
    assert len(server.requests) == 2


def test_the_status_line_says_what_happened(shell, web, server, capsys):
    gone = server.on("/gone", Answer("", 404))
    shell.run(f"%%web_fetch\n{gone}?1\n{gone}?2")
    assert "0 pages read, 2 HTTP errors · live" in capsys.readouterr().out

    web.configure({"fetch.allow_networks": []})
    with pytest.raises(webmagic.WebError):
        shell.run("%web_fetch " + gone.replace("127.0.0.1", "127.0.0.2"))
    assert capsys.readouterr().out.startswith("0 pages read, 1 failed · not archived")

    with pytest.raises(webmagic.WebError):
        shell.run("%%web_search --provider exa\na\nb\nc")
    assert capsys.readouterr().out.startswith("3 searches failed · not archived")

    shell.run("%web_archive evidence", "%web_archive evidence --offline")
    capsys.readouterr()
    with pytest.raises(webmagic.WebError):
        shell.run("%%web_search\na\nb\nc")
    assert capsys.readouterr().out.startswith("3 not done · not archived")


@pytest.mark.parametrize("prefix", ["/web-refresh", "/web_refresh", "%web-refresh", "%web_refresh"])
def test_refresh_takes_a_query_a_url_or_a_magic_line(shell, server, sent, prefix):
    url = server.on("/page", article("Old"), article("New"), article("Newer"))
    shell.run("%web_search node.js", f"%web_fetch {url}")

    shell.run(f"{prefix} node.js", f"{prefix} %web_search --limit 10 node.js")
    assert shell.run(f"{prefix} {url}")["title"][0] == "New"
    shell.run(f"page = {prefix} %web_fetch {url}")

    assert sent() == ["node.js"] * 3
    assert_frame_equal(shell.run(f"%web_fetch {url}"), shell.names["page"])


@pytest.mark.parametrize(
    "rest",
    [
        "%%web_search\nheat pump",
        "\n%%web_search heat pump",
        "%web_search heat pump",
        "import webmagic\nfor _ in 'x':\n    webmagic.Web().search('heat pump')",
        "%web_search heat pump\n1 / 0",
    ],
)
def test_refresh_alone_covers_its_cell_and_nothing_after(shell, sent, rest):
    shell.run("%web_search heat pump")
    with contextlib.suppress(ZeroDivisionError):
        shell.run(f"/web-refresh\n{rest}")
    shell.run("%web_search heat pump")
    assert len(sent()) == 2


@pytest.mark.parametrize(
    "cell",
    [
        "/web-refresh  # for today's prices\nx = %web_search heat pump",
        "/web-refresh # for today's prices\n%%web_search --to x\nheat pump",
        "/web-refresh %%web_search --to x\nheat pump",
        "/web-refresh x = %web_search heat pump",
    ],
)
def test_refresh_never_searches_for_the_cells_own_syntax(shell, sent, cell):
    shell.run("%web_search heat pump", cell, "/web-refresh # of pumps")
    assert sent() == ["heat pump", "heat pump", "# of pumps"]
    assert set(shell.names["x"]["query"]) == {"heat pump"}


def test_refresh_keeps_to_its_cell_when_one_notebook_runs_another(shell, sent):
    sources = ["/web-refresh\n%web_search inner", "", "%web_search later"]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "other.ipynb")
    shell.run("%web_search later", "%run other.ipynb\n%web_search later")
    assert sent() == ["later", "inner"]
    shell.run("/web-refresh\n%run other.ipynb\n%web_search later")
    assert sent()[2:] == ["inner", "later", "later"]


def test_refresh_never_sends_an_address_as_a_query(shell, server, sent):
    shell.names["urls"] = [url := server.on("/page", article())]
    for request in (f"<{url}>", f'"{url}"', "pages = %web_fetch --from urls"):
        shell.run(f"/web-refresh {request}")
    with fails("INVALID_INPUT", "%web_fetch"):
        shell.run("/web-refresh --from urls")
    with fails("INVALID_INPUT", "no provider"):
        shell.run("/web-refresh example.org/page --provider nobody")
    assert (sent(), len(server.received("/page"))) == ([], 3)


@pytest.mark.parametrize("spelling", ["/web-usage", "%web-usage", "%web_usage"])
def test_usage_counts_each_request_once(shell, server, sent, spelling):
    shell.run("%%web_search\na\nb", "%web_search a", f"%web_fetch {server.url}/none")
    shell.run(f"counts = {spelling}")
    counts = shell.names["counts"]
    assert counts.index.tolist() == ["direct", "duckduckgo", "total"]
    assert counts.loc["total"].to_dict() == {
        "searches": 3,
        "fetches": 1,
        "cache_hits": 1,
        "replays": 0,
        "fallbacks": 0,
        "failures": 0,
        "sent": 3,
    }
    assert len(server.requests) == 3


def test_a_comment_after_a_path_is_not_part_of_it(shell, sent, tmp_path):
    shell.run('%web_archive "run #1"  # keep --offline for later', "%web_search heat pump")
    assert (tmp_path / "run #1" / "archive.json").exists()
    assert "ok" in set(shell.run('%web_verify "run #1" # all of it')["status"])


def test_other_code_is_left_alone(shell, tmp_path):
    assert shell.run("web, usage = 3, 1\n(6\n/web-usage)") == 1
    assert shell.run("'''\n/web-usage\n%web_search x?\n'''") == "\n/web-usage\n%web_search x?\n"
    shell.run("%%writefile kept.txt\n/web-refresh\n")
    assert (tmp_path / "kept.txt").read_text(encoding="utf-8") == "/web-refresh\n"


def test_reloading_stacks_nothing_and_unloading_leaves_nothing(shell):
    def hooks():
        manager = shell.ipython.input_transformer_manager
        return len(manager.token_transformers) + len(manager.cleanup_transforms)

    loaded = hooks()
    shell.run("%reload_ext webmagic", "%load_ext webmagic")
    assert hooks() == loaded
    shell.run("%unload_ext webmagic")
    assert hooks() == loaded - 2
    assert not shell.ipython.find_line_magic("web-usage")


def test_loading_imports_nothing_heavy():
    code = (
        "import sys, IPython\n"
        "IPython.InteractiveShell.instance().run_line_magic('load_ext', 'webmagic')\n"
        "print(*{'pandas', 'httpx', 'numpy', 'ipywidgets', 'webmagic.notebook'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "webmagic.notebook\n"


WORDS = ["--limit", "--site", "--to", "--", "--refresh", "--x", "=", "3", "a.org", ",", "é", "?"]
WORDS += [*"\"'#$\\{}(-–", " ", " ", " "]


@settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(WORDS), max_size=10).map("".join))
@pytest.mark.filterwarnings("ignore::webmagic.WebWarning")
def test_any_line_gives_rows_for_its_own_tail_or_a_web_error(shell, sent, line):
    with contextlib.suppress(webmagic.WebError):
        frame = shell.ipython.run_line_magic("web_search", f"--provider duckduckgo {line}")
        assert line.strip().endswith(frame["query"][0])


def test_loading_defines_the_package_for_advice_that_is_copied(shell):
    assert shell.ipython.ev("webmagic") is webmagic


@pytest.mark.parametrize("mode", ["Plain", "Minimal", "Context"])
def test_an_errors_fix_has_a_line_of_its_own(shell, capsys, mode):
    shell.ipython.InteractiveTB.set_mode(mode)
    shell.ipython.run_cell("%web_search --limt 3 heat pump")
    assert "has no flag --limt.\nDid you mean --limit?" in capsys.readouterr().out
