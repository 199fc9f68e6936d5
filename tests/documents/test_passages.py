import pandas as pd
import pytest

from tests.support.checks import fails
from tests.support.documents import FILLER, page, pdf
from tests.support.replies import works


def test_the_best_passage_comes_first_with_its_place_in_the_snapshot(web, read, saved):
    pages = read(
        page(FILLER, f"Heat is common. {FILLER}", FILLER),
        page(FILLER, f"Installing <b>heat pumps</b> costs less now. {FILLER}", FILLER),
        page(FILLER),
    )

    found = web.passages(saved(pd.concat([pages, pages])), "What is the cost of a heat pump?")

    assert found["hash"].tolist() == [pages["hash"][1], pages["hash"][0]]
    assert found["matched"].tolist() == ["cost heat pump", "heat"]
    assert found["page"].isna().all()
    for one in found.itertuples():
        assert web.load(one.hash)["text"][0][one.start : one.end] == one.passage
        assert web.quote(one.hash, one.passage)
    assert ">heat pumps costs</strong>" in found.head(1)._repr_html_()


def test_scores_are_those_of_a_whole_bm25_index(web):
    documents = [
        ["coral", "reefs", "tides", "tides", "sands"],
        ["coral", "coral", "coral", *["waves"] * 12],
        ["algae", "waves"],
        ["reefs", "sands", "algae"],
    ]
    texts = [" ".join(words) + "." for words in documents]

    found = web.passages(pd.DataFrame({"url": "", "hash": "", "text": texts}), "coral reefs")

    expected = [0.609, 0.362, 0.342]  # as the bm25s library scores them, with its defaults
    assert found["score"].tolist() == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("question", "sentence", "marked"),
    [
        ("热泵的成本", "研究表明，安装热泵需要较高成本。", "热泵"),
        ("COP", "该机组的COP值很高。", "COP"),
        ("ヒートポンプ", "日本ではヒートポンプが普及している。", "ヒートポンプ"),
        ("열펌프", "열펌프는 효율이 높다.", "열펌프"),
        ("CAFE strasse", "Das Café an der Ecke.", "Café"),
        ("теплонасос", "Теплонасос работает зимой.", "Теплонасос"),
        ("किताब", "यह किताब नई है।", "किताब"),
        ("study", "Two studies agree.", "studies"),
        ("efficient", "It is eﬃcient.", "eﬃcient"),
    ],
)
def test_words_are_found_and_marked_in_any_script(web, question, sentence, marked):
    frame = pd.DataFrame({"url": "", "hash": "", "text": [FILLER, "今天天气很好。", sentence]})
    found = web.passages(frame, question)
    assert found["passage"].tolist() == [sentence]
    assert f">{marked}</strong>" in found._repr_html_()


def test_a_pdf_passage_names_its_page(web, read, saved):
    pages = read(pdf(["Short opening."], [], ["Corals bleach in warm water."], ["The end."]))
    (found,) = web.passages(saved(pages), "corals").itertuples()
    assert (found.page, found.passage) == (3, "Corals bleach in warm water.")


def test_parts_of_words_and_link_targets_do_not_match(web, read):
    pages = read(page(f'A pumpkin, and <a href="https://example.org/pump">more</a>. {FILLER}'))
    found = web.passages(pages, "pump")
    assert found.empty
    assert "No passage" in found._repr_html_()


def test_no_part_of_a_long_paragraph_is_lost(web):
    text = " ".join(f"Sentence {number} mentions coral." for number in range(400))
    found = web.passages(pd.DataFrame({"url": [""], "hash": "", "text": text}), "coral", limit=99)
    assert " ".join(found.sort_values("start")["passage"]) == text
    assert found["passage"].str.len().max() <= 900


def test_offsets_are_of_the_stored_text_even_if_the_column_was_edited(web, read):
    pages = read(page(FILLER, f"Corals bleach. {FILLER}"))
    shifted = web.passages(pages.assign(text=f"{FILLER}\n\n" + pages["text"]), "corals")
    assert shifted["start"].tolist() == [pages["text"][0].index("Corals")]
    with pytest.warns(UserWarning, match="edited"):
        assert web.passages(pages.assign(text="Corals thrive."), "corals")["start"].isna().all()


def test_remote_text_stays_text(web):
    text = "coral <script>alert(1)</script> \x1b[31m costs $5 to $10"
    frame = pd.DataFrame({"url": ["javascript:x"], "title": "<img>", "hash": "", "text": text})
    bundle, _ = web.passages(frame, "coral script")._repr_mimebundle_()
    assert not any(part in bundle["text/html"] for part in ("<script", "<img", "href", "\x1b"))
    assert "mathjax_ignore" in bundle["text/html"]
    assert "\x1b" not in bundle["text/plain"]


def test_what_cannot_be_searched_is_an_error(web, read, listed, server):
    with fails("INVALID_INPUT", "text", "snippet"):
        web.passages(listed(works(1)).drop(columns="abstract"), "coral")
    with fails("INVALID_INPUT", "any text"):
        web.passages(web.fetch(f"{server.url}/gone"), "coral")
    pages = read(page(FILLER))
    with fails("INVALID_INPUT", "words"):
        web.passages(pages, " ?! ")
    with fails("INVALID_INPUT", "limit"):
        web.passages(pages, "coral", limit=0)


def test_a_heading_opens_its_own_passage_and_does_not_run_into_it(web):
    table = "| Home | Price |\n| --- | --- |\n| Flat | 8,300 |"
    text = f"{FILLER[:190]}\n\n## Running costs\n\nBills fell.\n\n{table}\n\n{FILLER}"

    found = web.passages(pd.DataFrame({"url": "", "hash": "", "text": [text]}), "bills")

    bundle, _ = found._repr_mimebundle_()
    assert found["passage"][0].startswith("## Running costs\n\nBills fell.")
    assert bundle["text/plain"].startswith("Running costs · Bills fell. | Home | Price | · | Flat")
    assert max(map(len, bundle["text/plain"].splitlines())) < 80


def test_with_no_text_every_passage_is_listed_in_order(web, read, server):
    paragraphs = [f"Part {number}. {FILLER}" for number in range(12)]
    pages = pd.concat(
        [read(page(*paragraphs)), web.fetch(server.on("/p", pdf(["One."], ["Two."])))]
    )

    listed = web.passages(pages)

    assert listed["passage"].tolist() == [*paragraphs, "One.", "Two."]
    assert listed["page"].tolist()[-2:] == [1, 2]
    assert listed["score"].isna().all()
    stored = dict(zip(pages["hash"], pages["text"], strict=True))
    assert all(stored[x.hash][x.start : x.end] == x.passage for x in listed.itertuples())
    assert "score" not in listed._repr_mimebundle_()[0]["text/plain"]
    assert "Part 0." in listed._repr_mimebundle_()[0]["text/html"]
    assert len(web.passages(pages, limit=3)) == 3
    assert len(web.passages(pages, "part")) == 10


def test_abstracts_are_read_and_cite_their_search(web, listed, saved):
    rows = works(4)
    rows[1]["snippet"] = "Urchins graze 2*3*4 plots of kelp."
    rows[2]["snippet"] = rows[0]["snippet"]
    hits = listed(rows)
    hits.loc[3, "abstract"] = None

    with pytest.warns(UserWarning, match="Left out 1 of 4 rows"):
        best, everything = web.passages(saved(hits), "urchin"), web.passages(saved(hits))

    (found,) = best.itertuples()
    assert (found.passage, found.start, found.url) == (hits["abstract"][1], 0, hits["url"][1])
    assert found.hash == hits["hash"][1]
    assert "2*3*4" in best._repr_mimebundle_()[0]["text/plain"]
    assert "abstract · characters" in best._repr_mimebundle_()[0]["text/plain"]
    assert everything["url"].tolist() == hits["url"].tolist()[:3]


def test_an_edited_abstract_gets_no_offsets(web, listed):
    hits = listed(works(1)).assign(abstract="Coral, as I remember it.")
    with pytest.warns(UserWarning, match="edited"):
        assert web.passages(hits, "coral")["start"].isna().all()
