import base64
import random
import re
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.support.checks import fails
from tests.support.documents import FILLER, page
from tests.support.replies import works


@pytest.fixture
def hits(listed):
    return pd.concat([listed(works(9)), listed(works(12)[6:], "openalex")])


def words_in(svg):
    texts = ElementTree.fromstring(svg).findall("{*}text")
    return " ".join(" ".join(one.text for one in texts).split())


def test_each_stage_is_counted_and_drawn(web, hits, saved, tmp_path):
    merged = web.dedupe(hits)
    stages = {"Title & <abstract>": saved(merged.head(7)), "Full text": saved(merged.head(5))}

    flow = web.flow(saved(hits), stages)
    flow.savefig(tmp_path / "flow.svg")

    assert flow.values.tolist() == [
        ["Identification", 15, 0],
        ["De-duplication", 12, 3],
        ["Title & <abstract>", 7, 5],
        ["Full text", 5, 2],
    ]
    assert web.flow(merged, stages).equals(flow)
    svg = (tmp_path / "flow.svg").read_bytes()
    assert words_in(svg).startswith(
        "Records identified (n = 15) crossref (n = 9) openalex (n = 6) Duplicates removed (n = 3) "
        "Title & <abstract> Records screened (n = 12) Records excluded (n = 5) "
        "Full text Records screened (n = 7) Records excluded (n = 2) Works included (n = 5)"
    )
    assert base64.b64decode(re.search('base64,([^"]+)', flow._repr_html_())[1]) == svg


def test_other_formats_are_drawn_by_matplotlib(web, hits, tmp_path):
    flow = web.flow(hits, {"Costs in $ and $": hits.head(0)})
    for name, start in (("flow.pdf", b"%PDF"), ("flow.png", b"\x89PNG")):
        flow.savefig(tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    for path in ("flow.docx", "absent/flow.svg"):
        with fails("INVALID_INPUT", "Cannot write"):
            flow.savefig(tmp_path / path)


def test_counts_that_no_longer_add_up_are_not_drawn(web, hits, tmp_path):
    flow = web.flow(hits)
    flow.loc[1, "kept"] = 2
    assert "<img" not in flow._repr_html_()
    with fails("INVALID_INPUT", "add up"):
        flow.savefig(tmp_path / "flow.svg")


def test_stages_that_do_not_follow_from_each_other_are_refused(web, hits):
    with fails("INVALID_INPUT", "'Full text' has 2 works that an earlier stage removed"):
        web.flow(hits, {"Title": hits.head(3), "Full text": hits.head(5)})
    with fails("INVALID_INPUT", "dict, not list"):
        web.flow(hits, [hits])
    with pytest.warns(UserWarning, match="lack 6 records"):
        assert web.flow(hits.head(3))["kept"].tolist() == [3, 3]


def test_works_screened_out_after_fetching_are_not_cited(web, listed, server, tmp_path):
    copies = [server.on(f"/copy/{n}/", page(FILLER * n)) for n in range(1, 8)]
    hits = listed(works(7), "openalex").assign(open_access_url=copies)
    read = web.dedupe(pd.concat([hits, web.fetch(hits["open_access_url"])]))
    included = read.drop([1, 4])

    cited = web.cite(included, tmp_path / "review.bib")

    assert cited["author"].tolist() == [f"Family{n}, Given" for n in (1, 3, 4, 6, 7)]
    assert cited["title"].tolist() == [f"coral bleaching {n}" for n in (1, 3, 4, 6, 7)]
    assert set(cited["evidence"]) == {"read"}
    assert web.flow(hits, {"Full text": included})["kept"].tolist() == [7, 7, 5]
    assert web.flow(read, {"Full text": included})["kept"].tolist() == [7, 7, 5]
    assert web.search_log(hits, kept=included)["kept"].tolist() == [5]


def test_pages_stacked_below_the_included_works_add_none(web, listed, server, tmp_path):
    urls = [{"url": server.on(f"/{n}/", page(FILLER * n)), "doi": None} for n in range(1, 8)]
    hits = listed([work | url for work, url in zip(works(7), urls, strict=True)], "openalex")
    stacked = pd.concat([hits.head(5), web.fetch(hits)])

    with pytest.warns(UserWarning, match="2 fetched pages"):
        assert len(web.cite(stacked, tmp_path / "review.bib")) == 5
    assert web.flow(hits, {"Full text": stacked})["kept"].tolist() == [7, 7, 5]
    assert web.search_log(hits, kept=stacked)["kept"].tolist() == [5]


def any_record(draw):
    """One of a few works, as some database might list it. Some share a DOI or a title."""
    work = draw.randrange(12)
    topic = ["parrotfish", "sediment", "acidity", "tourism", "storms", "nurseries"][work % 6]
    title = f"Surveys of {topic} across a tropical lagoon" if work < 10 else "Editorial"
    doi = draw.choice([None, "10.5555/meeting" if work < 3 else f"10.5555/work.{work}"])
    return {
        "url": f"https://doi.org/{doi}" if doi else f"https://example.org/{work}/{draw.random()}",
        "doi": doi,
        "title": draw.choice([title, title.upper(), f"{title}. [Review]"]),
        "authors": draw.choice([[f"{topic.title()}, Ada"], [f"{topic.title()}, A."], []]),
        "published": f"{2010 + work // 6}-03-15",
        "venue": draw.choice(["Journal of Examples", "J Ex", None]),
    }


def as_ris(record):
    """Export a record, which has no address unless it has a DOI."""
    tags = [("TI", record["title"]), ("PY", record["published"][:4]), ("JO", record["venue"])]
    tags += [("DO", record["doi"]), *(("AU", name) for name in record["authors"])]
    lines = "".join(f"{tag}  - {value}\n" for tag, value in tags if value)
    return f"TY  - JOUR\n{lines}ER  - \n\n"


@pytest.mark.parametrize("seed", range(8))
def test_the_counts_add_up_for_any_review(web, listed, tmp_path, seed):
    draw = random.Random(seed)
    titles = seed % 4 > 0
    tables = []
    for number in range(draw.randint(1, 4)):
        rows = [any_record(draw) for _ in range(draw.randint(1, 15))]
        if source := draw.choice(["crossref", "openalex", None, None]):
            tables.append(listed(rows, source, f"query {number}"))
        else:
            (tmp_path / f"{number}.ris").write_text("".join(map(as_ris, rows)), encoding="utf-8")
            tables.append(web.add_records(tmp_path / f"{number}.ris", "Scopus"))
    hits = pd.concat(tables)
    left = draw.choice([hits, *[web.dedupe(hits, titles=titles)] * 2])
    stages = {}
    for number in range(draw.randint(1, 3)):
        left = left.sample(draw.randint(1, len(left)), random_state=seed)
        left.to_csv(tmp_path / "screened.csv", index=False)
        stages[f"Stage {number}"] = draw.choice([left, pd.read_csv(tmp_path / "screened.csv")])

    log = web.search_log(hits, kept=left, titles=titles)
    flow = web.flow(hits, stages, titles=titles)
    cited = web.cite(left, tmp_path / "review.ris", titles=titles)

    parts = log[["duplicates", "dropped", "kept"]]
    assert (parts >= 0).all(axis=None)
    assert log["retrieved"].tolist() == parts.sum(axis=1).tolist() == list(map(len, tables))
    assert flow["kept"].tolist()[:2] == [len(hits), len(web.dedupe(hits, titles=titles))]
    assert flow["kept"].iloc[-1] == log["kept"].sum() == len(cited)
    assert flow["removed"].sum() == len(hits) - len(cited)
