"""What passes as exact or edited, and above all what must not."""

import pytest

from tests.support.documents import FILLER, page

# Each source, with the status of every quotation from it.
CASES = {
    "The trial, which ran for a year in Leeds, showed that heat pumps work in winter. "
    "It surprised the council’s engineers. They walked home and said “well done” to all.": {
        "exact": [
            "showed that heat pumps work in winter.",
            "heat pumps work in winter",
            "It surprised the council's engineers.",
            "in winter. It surprised the",
            "home and said 'well done' to all",
        ],
        "edited": [
            "The trial … showed that heat pumps work",
            "The trial ... showed that heat pumps work",
            "The trial . . . showed that heat pumps work",
            "The trial […] showed that heat pumps work",
            "The trial (...) showed that heat pumps work",
            "… heat pumps work in winter",
            "showed that heat pumps work …",
            "showed that heat pumps work.",
            "heat pumps work in winter,",
            "heat pumps work in winter. … They walked home",
            "Heat pumps work in winter.",
            "it surprised the council's engineers.",
            "[i]t surprised the council's engineers.",
            "[H]eat pumps work in winter",
            "[The result] surprised the council's engineers.",
            "showed that [air-source] heat pumps work",
            "showed that heat pumps work [sic] in winter",
            "showed that heat pumps [worked] in winter",
            "They walk[] home and said",
            "They walk[ing] home and said",
        ],
        "not found": [
            "showed that heat pumps fail in winter",
            "ran for a year in York",
            "ran for a year in leeds",
            "showed that heat pumps work winter",
            "showed that heat pumps always work in winter",
            "showed that pumps heat work in winter",
            "heat pumps work … The trial",
            "The trial … showed that heat pumps fail",
            "showed that heat pumps [do not] work in winter",
            "showed that heat pumps [don't] work in winter",
            "showed that [300] heat pumps work",
            "showed that [twelve] heat pumps work",
            "ran for a year in [York], showed that",
            "ran for a year in [York]",
            "showed that [they] work in winter",
            "showed that heat pumps [fail] in winter",
            "showed that heat pumps [fail]",
            "showed that heat pumps … [fail]",
            "The trial … heat pumps [fail] … winter",
            "[Boilers] work in winter.",
            "It [un]surprised the council's engineers",
            "showed that [sic] work in winter",
            "It surprised the council's engineers. … This paragraph is here",
            "[a] … [b] … [c] … [d]",
        ],
    },
    "In all 25% of homes saved 1.55 tonnes a year, and the rest lost 5 million pounds. "
    "It was -4 degrees at the time, and p &lt; 0.05 in the second test. "
    "They counted 10<sup>6</sup> cells in a dish, then 3 × 10<sup>4</sup> more. "
    "The crew took 10–20 days over the job, or twenty-five at most. "
    "The rate rose by 12% and the wait was 1/2 of a day. The scheme is risk-free for them. "
    "Fees for each were two hundred pounds. The change was −$40 for each of them. "
    "The dose was 5 mg/kg a day. Then twenty five patients died of it. "
    "Some two thirds of the wards agreed. It cost half a million pounds to build. "
    "In all two hundred and six wards were shut. It rose by 14 % in 2010–2015 (p = 0.03).": {
        "exact": [
            "and p <0.05 in the second test",
            "and p<0.05 in the second test",
            "It rose by 14% in 2010-2015 (p=0.03).",
            "It rose by 14% in 2010--2015",
            "The crew took 10--20 days",
            "The rate rose by 12 % and the wait",
            "25% of homes saved 1.55 tonnes",
            "They counted 10⁶ cells in a dish",
            "They counted 10<sup>6</sup> cells in a dish",
            "-4 degrees at the time",
            "two thirds of the wards agreed",
            "half a million pounds to build",
        ],
        "edited": ["In all 25% of homes saved 1.55 …", "25% of homes … lost 5 million pounds"],
        "not found": [
            "thirds of the wards agreed",
            "a million pounds to build",
            "5% of homes saved 1.55 tonnes",
            "25% of homes saved 1.5",
            "25% of homes saved 1.",
            "25% of homes saved 1 … tonnes a year",
            "In all … 5% of homes saved",
            "55 tonnes a year, and the rest",
            "In all 2[6]% of homes saved",
            "In all [many] of homes saved",
            "[Most] of homes saved 1.55 tonnes",
            "and the rest lost 5",
            "the rest lost 5 … pounds",
            "4 degrees at the time",
            "It was … 4 degrees at the time",
            "0.05 in the second test",
            "They counted 106 cells in a dish",
            "second test. They counted 10",
            "6 cells in a dish",
            "in a dish, then 3",
            "20 days over the job",
            "more. The crew took 10",
            "over the job, or twenty",
            "The rate rose by 12",
            "and the wait was 1",
            "The scheme is risk.",
            "Fees for each were two",
            "$40 for each of them",
            "40 for each of them",
            "The dose was 5 mg",
            "five patients died of it",
            "a day. Then twenty",
            "six wards were shut",
            "In all two hundred",
            "and p >0.05 in the second test",
            "and p=0.05 in the second test",
            "It rose by 14% in 2010",
            "It rose by 14% in 2010--2016",
            "shut. It rose by 14",
        ],
    },
    "The drug is not safe for use in children. No patients were harmed in the trial. "
    "There is no evidence that the vaccine causes fits in adults. "
    "The cream doesn’t heal burns of any kind. The gel is not, however, fit for daily use. "
    "The spray, which is not new, works on most skins. It was not cheap, but it sold very well. "
    "The new rule will, they say, not apply to farms. "
    "The tablets helped the older men in none of the wards. We did not wait. The ward shut at six. "
    "Das Mittel wirkt bei kleinen Kindern nicht. The dose is unsafe in the very old. "
    "If you can, walk. If not (as on ice), take the bus. "
    "It is on ( for now ) in the north/ east wing.If it is not, ask. "
    "Risk was lower (not significantly) in the group. It is a myth that pumps fail in the cold.": {
        "exact": [
            "is not safe for use",
            "but it sold very well.",
            "works on most skins. It was not cheap",
            "The ward shut at six.",
            "It is on (for now) in the north/east wing.",
        ],
        "edited": [
            "The drug is not safe … in children.",
            "The spray … works on most skins.",
            "in none of the wards. … The ward shut at six.",
        ],
        "not found": [
            "The drug is … safe for use",
            "The drug is [quite] safe for use",
            "The drug is [not] safe for use",
            "safe for use in children",
            "… safe for use in children",
            "[Some] patients were harmed in the trial",
            "Patients were harmed in the trial.",
            "the vaccine causes fits in adults",
            "The cream … heal burns of any kind",
            "The cream does … heal burns",
            "fit for daily use. The spray",
            "The gel is … fit for daily use",
            "The new rule will … apply to farms",
            "The new rule will",
            "Risk was lower … in the group",
            "pumps fail in the cold",
            "If … (as on ice), take the bus.",
            "The tablets helped the older men",
            "The tablets helped the older men.",
            "Das Mittel wirkt bei kleinen Kindern",
            "The dose is [safe] in the very old",
            "The dose is []safe in the very old",
        ],
    },
    'The reef lost cover<sup><a href="#n1">1</a></sup> in the north.<sup>[12]</sup> It spans '
    "nine miles<sup>2</sup> in all. <del>The old fee was ten pounds a head.</del> "
    '<span style="text-decoration:line-through">Dogs may come in too</span> today.': {
        "exact": ["The reef lost cover1 in the north.[12] It", "[12] It spans nine miles² in all"],
        "edited": ["The reef lost cover in the north. It spans"],
        "not found": [
            "It spans nine miles in all",
            "The old fee was ten pounds",
            "old fee was … pounds a head",
            "Dogs may come in too",
        ],
    },
}


@pytest.mark.parametrize("source", CASES, ids=["edits", "numbers", "negations", "marks"])
def test_each_quotation_gets_its_status(web, read, source):
    digest = read(page(source, FILLER))["hash"][0]
    expected = {one: status for status, group in CASES[source].items() for one in group}
    checked = web.check_quotes("\n\n".join(f"“{one}” ({digest})" for one in expected))
    got = dict(zip(expected, checked["status"], strict=True))
    assert {one: status for one, status in got.items() if status != expected[one]} == {}


def test_the_writer_may_carry_the_negation_in_their_own_words(web, read):
    pages = read(page("The drug is not safe for use in children.", FILLER))
    checked = web.check_quotes(
        'It isn\'t "safe for use in children".\n\nIt is not dear, and it is "safe for use in '
        'children".\n\nIt is not dear. It is "safe for use in children".',
        pages,
    )
    assert checked["status"].tolist() == ["exact", "not found", "not found"]
    assert "drops the negation “not”" in checked["where"][1]


def test_an_edit_is_shown_in_its_source(web, read):
    sentence = "The <b>trial</b>, which ran for a year, showed that &lt;b&gt; pumps cost $5 to $9."
    pages = read(page(f"An opening. {sentence} A close.", FILLER))
    checked = web.check_quotes("“The trial … showed that \\<b> pumps [now] cost $5”", pages)
    (row,) = checked.itertuples()
    assert list(checked.columns) == ["quotation", "status", "hash", "where", "nearest"]
    assert (row.status, row.hash) == ("edited", pages["hash"][0])
    assert row.nearest == "The trial, which ran for a year, showed that <b> pumps cost $5 to $9."
    assert "leaves out “which ran for a year” · adds [now]" in row.where
    html, plain = (checked._repr_mimebundle_()[0][kind] for kind in ("text/html", "text/plain"))
    assert ">, which ran for a year,</em>" in html and ">[now]</em>" in html
    assert "that &lt;b&gt; pumps" in html and "mathjax_ignore" in html
    assert "[-, which ran for a year,-]" in plain
    assert "1 to read among 1 quotation: 1 edited." in plain and "No fault" not in html + plain


def test_part_of_a_sentence_is_shown_with_all_of_it(web, read):
    sentence = f"It is not true that, {'in a long and cold winter, ' * 12}the pumps fail at night."
    digest = read(page(f"An opening. {sentence} A close.", FILLER))["hash"][0]
    checked = web.check_quotes(f'"the pumps fail at night" ({digest})')
    match = web.quote(digest, "the pumps fail at night")
    assert checked["nearest"][0] == match.sentence == sentence
    for shown in (repr(checked), checked._repr_html_(), repr(match), match._repr_html_()):
        assert "It is not true that" in shown


def test_the_source_is_the_hash_cited_next(web, read):
    one, two = (f"{name} counted all of the {name} homes in March." for name in ("North", "South"))
    pages = read(page(one, FILLER), page(two, FILLER))
    north, south = pages["hash"]
    checked = web.check_quotes(
        f'"{one}" ({north[:19]}) and "{two}" ({north}), but "{two}" ({north}; {south}).\n\n'
        f'They ({north}) wrote "{two}"\n\nNobody is cited for "{two}"\n\n'
        f'"{one.replace("March", "April")}" ({north})'
    )
    assert list(zip(checked["status"], checked["hash"], strict=True)) == [
        ("exact", north),
        ("other source", south),
        ("exact", south),
        ("other source", south),
        ("exact", south),
        ("not found", north),
    ]
    assert checked["nearest"][5] == one
    for given in (pages, pages["hash"], pages.loc[1], south, [north, south[:19]]):
        assert web.check_quotes(f'They wrote "{two}"', given)["hash"].tolist() == [south]
    assert web.check_quotes(f'They wrote "{two}"', pages[:1])["status"].tolist() == ["not found"]


def test_a_text_that_repeats_itself_does_not_stall_the_search(web, read):
    pages = read(page("the cat and " * 3000))
    checked = web.check_quotes(f'"{"the cat … " * 40} and and"', pages)
    assert checked["status"].tolist() == ["not found"]
