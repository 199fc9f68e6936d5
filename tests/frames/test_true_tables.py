"""Whatever pandas does to a table, a user's columns are shown and its sentences are true."""

import pickle
import random
import re

import pandas as pd
import pytest
from nbconvert.filters import clean_html
from selectolax.lexbor import LexborHTMLParser

from tests.support import replies
from tests.support.checks import PROSE, article
from tests.support.standin import Answer
from webmagic import WebError

SIGN_IN = (
    "<title>Sign in</title><h1>Sign in to continue</h1><form method=post><input name=u>"
    "<input type=password name=p><button>Sign in</button></form>"
)
APP = "<div id=root></div><script src=/app.js></script>"
DAMAGED, PDF = b"%PDF-1.7\n1 0 obj", {"Content-Type": "application/pdf"}
NAMES = (
    *("year", "doi", "abstract", "volume", "retracted", "venue", "cited_by", "status", "text"),
    *("language", "position", "truncated", "notice", "error", "provider", "final_url", "mine"),
    *("duplicates", "matched_on", "work_id", "Found by"),
)


def text_of(output):
    return " ".join(LexborHTMLParser(output._repr_html_()).text(separator=" ").split())


def is_by_pandas(frame):
    return 'class="dataframe"' in frame._repr_html_()


@pytest.fixture
def pages(web, server):
    urls = [server.on("/page", article()), server.on("/gone", Answer("", 404))]
    urls += [server.on("/wall", SIGN_IN), server.on("/app", APP), server.on("/other", article("B"))]
    return web.fetch([*urls, urls[0]])


@pytest.fixture
def hits(web, server, pages):
    listed = [{"url": url, "title": "Heat", "snippet": "Pumps"} for url in pages["url"][:3]]
    server.on("/duckduckgo", replies.duckduckgo_page(listed))
    return web.search(["one", "two"])


class Edits:
    """Random operations on a table, and the columns that they have left the user with."""

    def __init__(self, frame, seed):
        self.frame, self.random, self.mine, self.done = frame.copy(), random.Random(seed), {}, []

    def add(self, names):
        name, mark = self.random.choice(names), f"mine{len(self.done)}x"
        cell = self.random.choice([mark, [mark]])
        cells = pd.Series([cell] * len(self.frame), self.frame.index, dtype=object)
        if self.random.random() < 0.5 or name in self.frame or not self.frame.index.is_unique:
            self.frame[name] = cells.to_numpy()
        else:
            self.frame = self.frame.join(cells.rename(name))
        self.mine[name] = mark
        self.done.append(f"add {name}")

    def reshape(self):
        frame, pick = self.frame, self.random
        column = pick.choice(list(frame.columns))
        operations = {
            "head": lambda: frame.head(pick.randrange(4)),
            "sample": lambda: frame.sample(frac=0.7, random_state=pick.randrange(99)),
            "stack": lambda: pd.concat([frame, frame.head(2)], ignore_index=pick.random() < 0.5),
            "astype": lambda: frame.astype(str),
            "as objects": lambda: frame.astype(object),
            "fillna": lambda: frame.astype(object).where(frame.notna(), ""),
            "one as text": lambda: frame.astype({column: str}),
            "drop": lambda: frame.drop(columns=column),
            "reorder": lambda: frame[pick.sample(list(frame.columns), len(frame.columns))],
            "merge": lambda: (
                frame.assign(key=1).merge(pd.DataFrame({"key": [1]})).drop(columns="key")
            ),
        }
        name = pick.choice(list(operations))
        self.frame = operations[name]()
        self.done.append(f"{name} ({column})")


def check_sentences(said, frame, pages):
    """Each count is worked out from what was really fetched, and not from the edited cells."""
    assert "RETRACTED" not in said and "was cut" not in said
    read = set(pages["hash"][pages["status"] == "ok"])
    if found := re.search(r"(?:(\d+) rows for )?(\d+) pages?, (\d+) read by (.*?) on \d", said):
        hashes = set(frame["hash"])
        counts = int(found[1] or found[2]), int(found[2]), int(found[3]), found[4]
        assert counts == (len(frame), len(hashes), len(hashes & read), "direct")
    if found := re.search(r"(\d+) of them read", said):
        assert int(found[1]) == frame["hash"].isin(read).sum()
    if found := re.search(r"(\d+) results?, listed by (.*?) on \d", said):
        assert (int(found[1]), "mine" in found[2]) == (len(frame), False)
    if found := re.search(r"(\d+) (?:passage|entr|search)\w*(?: from|:|\.)", said):
        assert int(found[1]) == len(frame)
    if found := re.search(r"In all: (\d+) retrieved", said):
        assert int(found[1]) == 3 * len(frame)
    assert not re.search("No passage holds|No (hash|quotation) was found|Nothing to compare", said)
    assert frame.empty or not re.search(r"No (results|pages|passages)\.", said)


def test_random_operations_hide_no_column_and_make_no_sentence_false(
    web, hits, pages, listed, tmp_path
):
    (tmp_path / "a.md").write_text(f'"{PROSE}" {pages["hash"][0]}', encoding="utf-8")
    results = [hits, pages, listed(replies.works(3)), pd.concat([hits, pages], ignore_index=True)]
    results += map(web.dedupe, results[:])
    others = [
        *(web.passages(pages), web.search_log(hits), web.cite(pages, "a.bib"), web.usage()),
        *(web.changes(pages.head(1)), web.verify("a.md"), web.check_quotes(tmp_path / "a.md")),
        web.verify("a.md", quotes=True),
    ]
    drawn = 0
    for seed in range(180):
        is_result = seed % 3 > 0
        table = random.Random(seed).choice(results if is_result else others)
        names = NAMES if is_result else ["mine", "volume", "retracted"]
        edits = Edits(table, seed)
        for _ in range(edits.random.randint(1, 4)):
            edits.add(names) if edits.random.random() < 0.5 else edits.reshape()
        frame = edits.frame
        with pd.option_context("display.max_columns", None, "display.width", None):
            said, plain = text_of(frame), frame._repr_mimebundle_()[0]["text/plain"]
        for name, mark in edits.mine.items():
            for shown in (said, plain) if name in frame else ():
                assert frame.empty or mark in shown, (seed, edits.done)
                needs_no_heading = name in table and (frame.empty or name == "text")
                assert name in shown or needs_no_heading, (seed, edits.done)
        if not is_by_pandas(frame):
            drawn += 1
            check_sentences(said, frame, pages)
    assert drawn > 60  # falling back to pandas every time would pass the rest


@pytest.mark.parametrize(
    "keep", [lambda frame: frame, lambda frame: pickle.loads(pickle.dumps(frame))]
)
def test_a_users_columns_stand_beside_ours(hits, keep):
    mine = keep(hits.head(3))
    mine = mine.assign(year=1987, retracted=["no", "no", "yes"], status=["ok", "ok", "todo"])

    said = text_of(mine)

    assert "Result year retracted status Hash" in said and "1987 yes todo" in said
    assert "RETRACTED" not in said and "read" not in said
    assert not is_by_pandas(mine)


def test_a_column_that_was_written_over_is_the_users(hits, pages, listed):
    pages.loc[0, "language"] = "Welsh"
    assert "Welsh" in text_of(pages) and not is_by_pandas(pages)
    assert "of them read" not in text_of(hits.assign(status="ok"))
    assert "of them read" not in text_of(pickle.loads(pickle.dumps(hits)).assign(status="ok"))
    assert "of them read" not in text_of(pd.concat([hits.assign(status="ok"), pages]))
    assert is_by_pandas(pages.assign(status="ok"))
    assert "RETRACTED" not in text_of(listed(replies.works(2)).assign(retracted=True))


def test_a_pickle_knows_what_was_written_over_before_it_or_since(pages, listed):
    def kept(frame):
        return pickle.loads(pickle.dumps(frame))

    works = listed(replies.works(2))
    assert text_of(kept(pages)) == text_of(pages) and text_of(kept(works)) == text_of(works)
    assert is_by_pandas(kept(pages).assign(status="ok"))
    assert is_by_pandas(kept(pages.assign(status="ok")))
    assert "RETRACTED" not in text_of(kept(works).assign(retracted=True))
    assert "RETRACTED" not in text_of(kept(kept(works.assign(retracted=True))))
    assert "Welsh" in text_of(kept(pages.assign(language="Welsh")))
    odd = pd.concat([pages.assign(site=[[1]] * len(pages)), pages[["url", "status"]]], axis=1)
    assert kept(odd).equals(odd) and is_by_pandas(kept(pages.drop(columns="url")))


def test_a_filter_that_leaves_no_row_does_not_say_that_nothing_was_checked(web, pages, tmp_path):
    (tmp_path / "a.md").write_text(f'"{PROSE}" {pages["hash"][0]}', encoding="utf-8")
    checks = web.verify("a.md"), web.verify("a.md", quotes=True, links=True)
    for checked in (*checks, web.check_quotes(tmp_path / "a.md")):
        assert is_by_pandas(checked[checked["status"] == "missing"].sort_values("status"))


def test_results_among_pages_are_not_counted_as_pages(hits, pages):
    assert is_by_pandas(pd.concat([hits, pages]).drop(columns="snippet"))


def test_a_page_among_results_is_named_by_its_address(hits, pages):
    assert f"“{pages['url'][2]}”: The site sent a sign-in" in text_of(pd.concat([hits, pages]))


def test_a_filter_does_not_say_that_a_document_quotes_nothing(web, pages, tmp_path):
    (tmp_path / "a.md").write_text(f'"{PROSE}" {pages["hash"][0]}', encoding="utf-8")
    assert "No quotation" not in text_of(web.verify("a.md", quotes=True).head(1))


def test_an_unread_row_gives_its_own_reason_and_next_step(shell, server, pages):
    server.on("/robots.txt", Answer("User-agent: *\nDisallow: /private"))
    kept_out = shell.run(f"%web_fetch --robots {server.url}/private")
    scan = shell.run(f"%web_fetch {server.on('/a.pdf', Answer(DAMAGED, headers=PDF))}")
    table = pd.concat([pages[1:4], kept_out, scan])

    rows = [row.text() for row in LexborHTMLParser(table._repr_html_()).css("tr:not([class])")]

    assert "HTTP 404" in rows[0] and "--provider wayback" in rows[0]
    assert "sign" in rows[1] and "--provider browser" in rows[2]
    assert "robots.txt" in rows[3] and "webmagic.add" in rows[3]
    for row, notice in zip(rows[1:], table["notice"][1:], strict=True):
        assert notice in row and text_of(table).count(notice) == 1
    assert "5 pages, 0 read" in text_of(table)


def test_overlapping_queries_are_counted_alike_and_join_as_the_manual_says(shell, hits, capsys):
    shell.names["hits"] = hits
    pages = shell.run("%web_fetch --from hits")

    assert "1 page read, 1 HTTP error, 1 blocked, and 3 repeats" in capsys.readouterr().out
    assert "6 rows for 3 pages, 1 read" in text_of(pages)
    joined = hits.merge(pages.drop_duplicates("url"), on="url", suffixes=("", "_page"))
    assert len(joined) == 6


def test_the_cards_advice_runs_as_copied(shell, server):
    card = text_of(shell.run(f"%web_fetch {server.on('/page', article())}"))
    assert PROSE in repr(shell.run(re.search(r"webmagic\.show\(.*?\)", card)[0]))

    shell.run("webmagic = 'mine'", "%reload_ext webmagic")
    assert shell.names["webmagic"] == "mine"


def test_quote_takes_the_table_that_add_returns(web, pages, tmp_path):
    (tmp_path / "saved.html").write_text(article(), encoding="utf-8")
    added = web.add("saved.html")
    assert web.quote(added, PROSE) and web.quote(added.loc[0], PROSE)
    assert not web.quote(added, "The moon is made of cheese")
    with pytest.raises(WebError, match="quote takes one page, and the table has 6 rows"):
        web.quote(pages, PROSE)


@pytest.mark.parametrize("formula", ["$a*b + y^*$", r"$$\{x_{i}\}_{i} \\ _a_ [f](x)$$"])
def test_a_formula_is_shown_as_written(web, server, formula):
    text = f"So {formula} holds, from $5 for *one* to $10, and `$c*d*$` too."
    page = web.fetch(server.on("/a.md", Answer(text, headers={"Content-Type": "text/markdown"})))
    for output in (page, web.show(page), web.passages(page)):
        assert f"So {formula} holds, from $5 for one to $10, and $c*d*$ too." in text_of(output)


def test_the_sanitising_export_prints_no_tag(web, server, hits, pages):
    markdown = "# A\n\nb ~~c~~ 10<sup>6</sup>  \nd\n\n---\n\n1. e\n\n| f |\n|---|\n| g<br>h |\n"
    page = web.fetch(
        server.on("/a.md", Answer(markdown, headers={"Content-Type": "text/markdown"}))
    )
    misquoted = web.check_quotes(f'"{PROSE.replace(" ", " very ", 1)}"', pages)
    outputs = [pd.concat([hits] * 5), pages, page, web.passages(pages, PROSE), misquoted]
    for output in (*outputs, web.usage(), web.search_log(hits), web.show(page)):
        html = output._repr_html_()
        assert LexborHTMLParser(clean_html(html)).text() == LexborHTMLParser(html).text()
    assert "10^6" in LexborHTMLParser(clean_html(html)).text()
