"""Which words count as quotations, in each kind of document, and `verify` with them."""

import json
import pickle
from pathlib import Path

import pytest

from tests.support.checks import fails, write
from tests.support.documents import FILLER, page
from tests.support.replies import works
from webmagic import WebWarning

SAID = "the pumps ran all winter"
OTHER = "Costs fell by 14% in Malmö – to $5 a day – and the tenants’ bills didn’t rise."


@pytest.fixture
def pages(web, read):
    with web.archive("evidence"):
        yield read(
            page(f"We found that {SAID}.", "They were quiet too.", FILLER, title="Pumps"),
            page(OTHER, "研究表明，安装热泵需要较高成本。", FILLER, title="Costs"),
        )


@pytest.fixture
def digest(pages):
    return pages["hash"][0]


def found(checked):
    return list(zip(checked["quotation"], checked["status"], strict=True))


def test_the_quotation_marks_of_many_languages(web, pages):
    pairs = ['""', "“”", "‘’", "''", "„“", "„”", "‚‘", "«»", "»«", "»»", "‹›", "””", "「」", '“"']
    texts = [f"It's what they said: {a}{SAID}{b}, in the '90s." for a, b in pairs]
    checked = web.check_quotes("\n\n".join([*texts, f"Ils ont dit «\u00a0{SAID} »."]), pages)
    assert found(checked) == [(SAID, "exact")] * (len(pairs) + 1)
    chinese = web.check_quotes("他说“安装热泵需要较高成本”，又说「安装热泵需要较低成本」。", pages)
    assert chinese["status"].tolist() == ["exact", "not found"]


@pytest.mark.parametrize(
    ("text", "quotations"),
    [
        ("“He said ‘one two three four’ to me”", ["He said ‘one two three four’ to me"]),
        ('"He said "one two three four" to me"', ['He said "one two three four" to me']),
        ("‘the tenants’ bills didn’t rise’ here", ["the tenants’ bills didn’t rise"]),
        ("'one two three cats' and 'five six seven dogs'",
         ["one two three cats", "five six seven dogs"]),
        ("'T cells were all counted'", ["T cells were all counted"]),
        ('"a 5" disk was sold" here', ['a 5" disk was sold']),
        ('"it rose to 5" and "it fell to 4"', ["it rose to 5", "it fell to 4"]),
        ('"call `f("x")` to *start* it"', ['call f("x") to start it']),
        ('"it costs \\\\$5 or `$6`"', ["it costs $5 or $6"]),
        ('"One two three four.\n\n"Five six seven."', ["One two three four. Five six seven."]),
        ("<div>He said <q>one two three four</q></div>", ["one two three four"]),
        ('\n    An indented string\n\n    has "one two three four".', ["one two three four"]),
        ("The tenants' bills and the owners' costs don't rise, and Jo's don't either.", []),
        ("Rock 'n' roll in the '60s was loud, and 'tis a pity that it was.", []),
        ('The board is 5" by 7" and the other one is 9" wide.', []),
        ('A "heat pump" is a "so-called green" thing.', []),
        ('Run `print("one two three four")` now.\n\n```\nx = "one two three four"\n```', []),
        ('[a](http://a.example "one two three four") <!-- "one two three four" -->', []),
        ('---\ntitle: "One two three four"\n---\n\nHome » News » One two three four', []),
        ("> [!NOTE]\n> This is only a box.", []),
    ],
)  # fmt: skip
def test_what_counts_as_a_quotation(web, text, quotations):
    assert web.check_quotes(text)["quotation"].tolist() == quotations


def test_a_block_quote_is_cited_in_it_under_it_or_before_it(web, digest):
    whole = f"We found that {SAID}."
    for text in (
        f"> {whole} ({digest})",
        f"> We found that\n> {SAID} (Lab, {digest}, p. 2).",
        f"> “{whole}”\n>\n> — The lab, `{digest[:19]}`",
        f"> {whole}\n\n({digest})",
        f"The lab ({digest}) wrote:\n\n> {whole}",
        f"<blockquote><p>{whole} ({digest})</p></blockquote>",
    ):
        checked = web.check_quotes(text)
        assert found(checked) == [(whole, "exact")], text
        assert "no page" not in checked["where"][0]
    two = web.check_quotes(f"> {whole}\n>\n> They were loud too. ({digest})")
    assert two["status"].tolist() == ["not found"]


def test_no_words_pass_unseen_as_attribution(web, digest):
    whole = f"We found that {SAID}."
    cases = {
        f'"the pumps ran (in 9% of homes, {digest}) all winter"': "not found",
        f'"{SAID} (Nine Failed, {digest})"': "not found",
        f'"the pumps ran ({digest}, p. 2) all winter"': "exact",
        f"> We found that the pumps ran (Nine failed, {digest}) all winter.": "not found",
        f"> We found that {SAID} (but nine failed, {digest}).": "not found",
        f"> We found that {SAID}\n> — except on cold nights. ({digest})": "not found",
        f"> {whole} — and nine failed ({digest})": "not found",
        f"> {whole}\n> — Nine of them failed. ({digest})": "edited",
        f"> {whole} (N = 9000; {digest})": "edited",
        f"> {whole}\n> — Lee et al., University of Leeds (2020), {digest}": "exact",
        f"> {whole} (see {digest})": "exact",
        f"> (Nine of them failed, {digest})": "not found",
    }
    checked = web.check_quotes("\n\nNext.\n\n".join(cases))
    assert dict(zip(cases, checked["status"], strict=True)) == cases
    assert "“Nine of them failed” was taken as attribution, and not checked" in checked["where"][7]


def test_a_source_that_cannot_be_followed_is_said_not_to_be(web, pages, digest):
    for text, reason in (
        (f'"{SAID}" (Lee, 2020).', "(Lee, 2020) leads to no page"),
        (f'"{SAID}." (Lee, 2020) The lab ({digest}) agrees.', "(Lee, 2020) leads to no page"),
        (f'Lee (2020) says "{SAID}". So does the lab ({digest}).', "Lee (2020) leads to no page"),
        (f'The lab ({digest}) denies that "{SAID}" (Lee et al. 2020, p. 4).', "leads to no page"),
        (f"The lab ({digest}) cites this:\n\n> {SAID} (Lee, 2020)", "leads to no page"),
        (f"The lab ({digest}) cites this:\n\n> {SAID} (Lee, 2020)", "source’s words differ"),
        (f'"{SAID}"', "no page is cited for it"),
    ):
        checked = web.check_quotes(text, pages)
        assert reason in checked["where"][0]
        assert ("The source of 1 was not followed" in checked._repr_html_()) == checked.ok
    for text in (f'Lee (2020): "{SAID}" ({digest}).', f'{digest} found "{SAID}" (N = 2000).'):
        assert "followed" not in web.check_quotes(text)._repr_html_()


@pytest.mark.parametrize("source", ["(Source: {}.)", "(See {}.)", "(Lee et al., {}, pp. 4–5.)"])
def test_a_parenthesis_that_only_cites_belongs_to_the_sentence_before(web, pages, digest, source):
    text = f'The blog ({digest}) repeats that "{SAID}." {source.format(pages["hash"][1])}'
    assert web.check_quotes(text, pages)["status"].tolist() == ["other source"]


def test_an_attribution_is_shown_with_its_brackets_whole(web, digest):
    checked = web.check_quotes(f"> We found that {SAID}.\n> — Lee (2020), {digest}")
    assert "“Lee (2020)” was taken as attribution" in checked["where"][0]


def test_typed_dashes_are_the_printed_ones(web, pages):
    words = "in Malmö -- to $5 a day"
    assert web.check_quotes(f'"{words}"', pages).ok and web.quote(pages["hash"][1], words)
    assert not web.check_quotes('"in Malmö - to $5 a day"', pages).ok


def test_markdown_cites_by_link_footnote_key_and_table_row(web, pages):
    web.cite(pages, "refs.bib")
    key = web.cite(pages[:1], "one.json")["key"][0]
    right, wrong = pages["hash"]
    text = (
        f'"{SAID}" [source](hash://sha256/{right[7:]})\n\n"{SAID}"[^a]\n\n'
        f'As ever,\n"{SAID}" [@{key}, p. 2]\n\n| A | B |\n|-|-|\n| "{SAID}" | {wrong} |\n\n'
        f"[^a]: {wrong}\n"
    )
    checked = web.check_quotes(write("paper.md", text))
    assert checked["status"].tolist() == ["exact", "other source", "exact", "other source"]
    assert [one.partition(" · ")[0][9:] for one in checked["where"]] == [
        f"line {number}" for number in (1, 3, 6, 10)
    ]


def test_latex_with_the_keys_of_our_bibliography(web, pages):
    keys = dict(web.cite(pages, "refs.bib")[["title", "key"]].to_numpy())
    write("part.tex", f"\\enquote{{the pumps ran all summer}} \\cite{{{keys['Pumps']}}}")
    text = r"""\documentclass{article}\newcommand{\x}{``not one of the quotations''}
\begin{document}
They say ``the \emph{pumps} ran % ``nor is this one here''
all~winter''~\citep[p.~2]{PUMPS}.

\enquote{Costs fell by 14\% in Malm\"o -- to \$5 a day}\footnote{See \cite{PUMPS, COSTS}.}

`Costs fell \dots{} and the tenants' bills didn't rise' \autocite{COSTS}.

\begin{quote}\small We found that the pumps ran all winter. \cite{PUMPS}\end{quote}
\textcquote{COSTS}{the pumps ran all winter}

``the pumps \never{} ran all winter'' \cite{PUMPS} and ``the pumps ran all winter'' \cite{other}

\verb|"one two three four"| \begin{verbatim}"one two three four"\end{verbatim}
``the pumps ran all winter'' (\texttt{HASH})
\input{part}\bibliography{refs}\end{document}"""
    text = text.replace("PUMPS", keys["Pumps"]).replace("COSTS", keys["Costs"])
    broken = pages["hash"][0][:20] + "\\allowbreak " + pages["hash"][0][20:]
    checked = web.check_quotes(Path(write("paper.tex", text.replace("HASH", broken))))
    assert [(one.where.partition(" · ")[0], one.status) for one in checked.itertuples()] == [
        ("paper.tex line 3", "exact"),
        ("paper.tex line 6", "exact"),
        ("paper.tex line 8", "edited"),
        ("paper.tex line 10", "exact"),
        ("paper.tex line 11", "other source"),
        ("paper.tex line 13", "not found"),
        ("paper.tex line 13", "other source"),
        ("paper.tex line 16", "exact"),
        ("part.tex line 1", "not found"),
    ]
    assert "has a page for other" in checked["where"][6]
    assert found(web.check_quotes(f"``{SAID}'' \\cite{{{keys['Pumps']}}}")) == [(SAID, "exact")]


def test_a_notebook_is_read_for_its_markdown_with_the_archive_that_it_opens(new_web, digest):
    cells = [
        {"cell_type": "code", "source": ['%web_archive evidence\nx = "one two three four"']},
        {"cell_type": "markdown", "source": ["Hello.\n", f'"{SAID}" ({digest})']},
    ]
    checked = new_web(home="reader").check_quotes(write("a.ipynb", json.dumps({"cells": cells})))
    assert found(checked) == [(SAID, "exact")]
    assert checked["where"][0] == "a.ipynb cell 2 line 2"


def test_a_figures_caption_is_checked(web, digest):
    figure = f'![They said "the pumps failed all winter" ({digest}).](pumps.png)'
    assert found(web.check_quotes(figure)) == [("the pumps failed all winter", "not found")]


def test_a_mark_with_no_partner_is_a_fault_and_hides_no_other_quotation(web, digest):
    checked = web.check_quotes(
        f'They said "one two three four and then "{SAID}" ({digest}).\n\n'
        f"They said {SAID}” ({digest}).\n\nAnd “{SAID}” ({digest})."
    )
    assert checked["status"].tolist() == ["not found", "exact", "not found", "exact"]
    assert "closing quotation mark is missing" in checked["where"][0]
    assert "opening quotation mark is missing" in checked["where"][2]


def test_no_quotation_is_not_called_no_fault(web, digest, cli):
    checked = web.check_quotes(f"Nothing is quoted here ({digest}).")
    assert checked.empty and "status" in checked
    assert "No quotation" in checked._repr_html_() and "No fault" not in checked._repr_html_()
    result = cli("verify", write("paper.md", digest), "evidence", "--quotes")
    assert result.code == 0 and "No quotation was found" in result.out


def test_a_source_that_cannot_be_searched_says_why(web, listed, pages):
    search = listed(works(1))["hash"][0]
    checked = web.check_quotes(f'"{SAID}" ({search})\n\n"{SAID}" (sha256:{"0" * 12})\n\n"{SAID}"')
    assert set(checked["status"]) == {"not found"}
    reasons = ("snippet is not the page", "Nothing is stored", "no page is cited")
    assert all(reason in where for reason, where in zip(reasons, checked["where"], strict=True))
    with pytest.warns(WebWarning, match="1 of 3 pages went unsearched"):
        assert found(web.check_quotes(f'"{SAID}"', [search, *pages["hash"]])) == [(SAID, "exact")]


def test_a_withheld_page_passes_no_quotation(web, new_web, digest):
    web.pack("evidence", "bare.zip", hashes_only=True)
    table = new_web(home="reader").verify(
        write("a.md", f'"{SAID}" {digest}'), "bare.zip", quotes=True
    )
    assert table["status"].tolist()[-1] == "not found"
    assert "withholds its content" in table["where"].tolist()[-1]


def test_bad_arguments_and_files(web, pages):
    Path("old.md").write_bytes("“one two three four”".encode("cp1252"))
    for arguments, words in (
        (["absent.md"], "Cannot read"),
        (["old.md"], "not UTF-8"),
        ([Path("paper.odt")], "not a text file"),
        ([write("paper.docx", "no zip")], "could not be read as a Word file"),
        ([write("a.ipynb", "{")], "not a readable notebook"),
        (["``one two three four'' " + "{" * 3000], "braces are paired"),
        ([pages], "text_or_path must be"),
        (["text", pages["url"]], "not a hash"),
        (["text", pages[["url"]]], "lacks: hash"),
    ):
        with fails("INVALID_INPUT", words):
            web.check_quotes(*arguments)
    with fails("INVALID_INPUT", "no document"):
        web.verify("evidence", quotes=True)


def test_verify_fails_on_a_false_quotation_only_when_asked(web, digest, cli):
    true = write("true.md", f'"The pumps ran all winter" ({digest})')
    false = write("false.md", f'"exceptions were invented by Napoleon" ({digest})')
    assert cli("verify", false, "evidence").code == 0
    assert cli("verify", true, "evidence", "--quotes").code == 0
    result = cli("verify", false, "evidence", "--quotes")
    assert result.code == 1 and result.out.endswith("1 fault among 1 quotation: 1 not found.\n")
    rows = json.loads(cli("verify", false, "evidence", "--quotes", "--format", "json").out)
    assert (rows[-1]["status"], rows[-1]["hash"]) == ("not found", digest)
    table = web.verify(true, false, quotes=True)
    assert table["status"].tolist()[-2:] == ["edited", "not found"]
    assert "Napoleon" in table[table["status"] != "ok"]._repr_html_()
    assert b"verify.view" not in (saved := pickle.dumps(table))
    assert pickle.loads(saved).equals(table)


def test_verify_checks_the_hashes_behind_keys_against_the_archive(web, pages, read, cli):
    web.archive(None)
    private = read(page("It is only in my own store.", FILLER, title="Mine"))
    for table, words, code in ((pages[:1], SAID, 0), (private, "only in my own store", 1)):
        key = web.cite(table, "refs.bib")["key"][0]
        write("paper.tex", f"``{words}'' \\cite{{{key}}}")
        result = cli("verify", "paper.tex", "evidence", "--quotes")
        assert (result.code, result.err) == (code, "")
    assert "only in your own store" in result.out


def test_the_magic_takes_the_flag_before_or_after_its_paths(shell, digest):
    write("my paper.md", f'"the pumps ran all summer" ({digest})')
    for line in ('--quotes "my paper.md" evidence', '"my paper.md" evidence --quotes'):
        assert shell.run(f"%web_verify {line}")["status"].tolist()[-1] == "not found"


@pytest.mark.parametrize(
    "link", [r"\url{https://a.org/b%20c}", r"\href{https://a.org/b\%20c%21}{x}"]
)
def test_a_percent_sign_in_a_link_hides_no_quotation(web, digest, link):
    checked = web.check_quotes(f"See {link}: ``the pumps ran all summer'' {digest}")
    assert checked["status"].tolist() == ["not found"]
