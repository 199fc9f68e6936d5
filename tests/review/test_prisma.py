import random
import warnings
from pathlib import Path

import pandas as pd
import pytest

from tests.review.test_flow import any_record, as_ris, words_in
from tests.support.checks import fails
from tests.support.documents import FILLER, page
from tests.support.replies import duckduckgo_page, rows
from tests.support.replies import works as papers

FATES = [
    *[("include", "include")] * 3,
    *[("include", "exclude"), ("include", "not retrieved"), ("exclude", ""), ("automation", "")],
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def boxes(flow, arm):
    return {detail or box: n for name, box, detail, n in flow.to_numpy().tolist() if name == arm}


def decided(works, fates):
    screening, eligibility = zip(*fates, strict=True)
    return works.assign(screening=screening, eligibility=eligibility)


def imported(web, records, name, source="Scopus"):
    Path(name).write_text("".join(map(as_ris, records)), encoding="utf-8")
    return web.add_records(name, source)


def test_every_box_is_counted_and_drawn(web, listed, server, saved):
    server.on("/openalex/works/", {"id": "https://openalex.org/W1"})
    chased = listed(papers(9)[6:], "openalex", "citing:W1")
    hits = pd.concat([listed(papers(7)), listed(papers(2), "openalex"), chased])
    hits = pd.concat([hits, web.fetch(server.on("/report", page(FILLER)))])
    works = decided(web.dedupe(hits), [*FATES, FATES[0], FATES[5], FATES[3]])
    works["reason"] = ["", "", "", "Mice & <rats>", "", "off topic", "", "", "", ""]
    works["study"] = ["A", "A", *[None] * 8]

    flow = web.flow(saved(works))
    flow.savefig("prisma.svg")

    assert boxes(flow, "databases") == {
        "identified": 9,
        "crossref": 7,
        "openalex": 2,
        "removed": 3,
        "duplicates": 2,
        "automation": 1,
        "other reasons": 0,
        "screened": 6,
        "records excluded": 1,
        "sought": 5,
        "not retrieved": 1,
        "assessed": 4,
        "reports excluded": 1,
        "Mice & <rats>": 1,
    }
    other = boxes(flow, "other methods")
    assert (other["Citation searching"], other["Other sources"], other["duplicates"]) == (3, 1, 1)
    assert (other["sought"], other["No reason given"]) == (2, 1)
    assert boxes(flow, "included") == {"studies": 3, "reports": 4}
    words = words_in(Path("prisma.svg").read_bytes())
    for expected in (
        "Reports not retrieved (n = 1) Reports assessed for eligibility (n = 4)",
        "Mice & <rats> (n = 1) Studies included in review (n = 3) Reports of included studies",
        "Records identified (n = 4) Citation searching (n = 3)",
        "doi:10.1136/bmj.n71. CC BY 4.0",
    ):
        assert expected in words
    flow.loc[0, "n"] = 99
    with fails("INVALID_INPUT", "add up"):
        flow.savefig("prisma.svg")


@pytest.mark.parametrize(
    "fate",
    [("maybe", ""), ("conflict", "exclude"), ("include", ""), ("", ""), ("exclude", "include")],
)
def test_an_undecided_work_is_refused_even_if_its_fetch_failed(web, listed, fate):
    works = decided(web.dedupe(listed(papers(2))), [FATES[0], fate]).assign(status="failed")
    with fails("INVALID_INPUT", "1 work undecided", works["work_id"][1]):
        web.flow(works)


def test_an_update_counts_only_what_is_new(web, listed):
    before = decided(web.dedupe(listed(papers(3))), [FATES[0], FATES[4], FATES[5]])
    latest = listed(papers(5), "openalex").assign(venue="J Ex")
    for later in (web.dedupe(pd.concat([before, latest])), web.dedupe(latest)):
        later.loc[[1, 3, 4], ["screening", "eligibility"]] = "include"  # one has come at last
        later["study"] = ["A", "B", None, "A", None]

        flow = web.flow(later, previous=before)

        assert (boxes(flow, "databases")["identified"], boxes(flow, "databases")["screened"]) == (
            5,
            3,
        )
        assert boxes(flow, "previous") == {"studies": 1, "reports": 1}
        assert boxes(flow, "included") == {"studies": 2, "reports": 3}
        assert boxes(flow, "total") == {"studies": 3, "reports": 4}
    with fails("INVALID_INPUT", "included in previous, and no longer"):
        web.flow(before.assign(eligibility="exclude"), previous=before)
    with fails("INVALID_INPUT", "previous lacks 2 works"):
        web.flow(before, previous=before.head(1))


def assert_adds_up(flow, records):
    arms = list(filter(None, [boxes(flow, "databases"), boxes(flow, "other methods")]))
    assert (flow["n"] >= 0).all()
    assert sum(arm["identified"] for arm in arms) == records
    for arm in arms:
        assert arm["removed"] == arm["duplicates"] + arm["automation"] + arm["other reasons"]
        assert arm["screened"] == arm["identified"] - arm["removed"]
        assert arm["sought"] == arm["screened"] - arm["records excluded"]
        assert arm["assessed"] == arm["sought"] - arm["not retrieved"]
    included = sum(arm["assessed"] - arm["reports excluded"] for arm in arms)
    assert included == boxes(flow, "included")["reports"]


@pytest.mark.parametrize("seed", range(6))
def test_any_review_and_its_update_add_up_and_keep_their_ids(web, seed):
    draw = random.Random(seed)

    def search(name):
        records = [any_record(draw) for _ in range(draw.randint(2, 20))]
        return imported(web, records, name, draw.choice(["Scopus", "Citation searching"]))

    def screen(works, ids):
        rows = "".join(f"{one},{','.join(draw.choice(FATES))}\n" for one in ids)
        Path("votes.csv").write_text(f"work_id,screening,eligibility\n{rows}", encoding="utf-8")
        return web.add_decisions(works, "votes.csv") if rows else works

    def cited(works, name):
        included = works[works["eligibility"] == "include"]
        return len(web.cite(included, name)) if len(included) else 0

    hits = pd.concat([search("a.ris"), search("b.ris")])
    ids = web.dedupe(hits)["work_id"].tolist()
    works = web.dedupe(hits, same=[draw.choices(ids, k=2)])
    works = screen(works, works["work_id"])
    flow = web.flow(works)
    assert_adds_up(flow, len(hits))
    assert boxes(flow, "included")["reports"] == cited(works, "first.bib")

    latest = search("c.ris")
    for stack in ([latest, hits], [latest, works]):
        later = web.dedupe(pd.concat(stack))
        members = " ".join(later["record_ids"]).split()
        assert len(members) == len(set(members))
        assert set(ids) <= set(members)
    # The new records may have shown that works which were decided differently are one.
    joined = later["record_ids"].map(lambda x: works["work_id"].isin(x.split()).sum() > 1)
    later.loc[joined, ["screening", "eligibility"]] = "include"
    later = screen(later, later["work_id"][later["screening"].isna()])
    update = web.flow(later, previous=works)
    unlisted = boxes(update, "other methods").get("Other sources", 0)
    assert_adds_up(update, len(latest) + unlisted)
    assert boxes(update, "total")["reports"] == cited(later, "second.bib")


def test_an_exports_blank_record_is_removed_for_other_reasons(web):
    text = "TY  - JOUR\nTI  - Reefs\nER  - \nTY  - JOUR\nPY  - 2020\nER  - \n"
    Path("a.ris").write_text(text, encoding="utf-8")
    with warnings.catch_warnings(action="ignore"):
        hits = web.add_records("a.ris")

    counted = boxes(web.flow(decided(web.dedupe(hits), FATES[:1])), "databases")
    assert [counted[box] for box in ("identified", "other reasons", "duplicates")] == [2, 1, 0]
    assert web.search_log(hits)[["retrieved", "dropped", "kept"]].values.tolist() == [[2, 1, 1]]
    web.flow(hits, {"Titles": hits}).savefig("flow.svg")
    removed = "Duplicates removed (n = 0) Removed for other reasons (n = 1)"
    assert removed in words_in(Path("flow.svg").read_bytes())


def test_a_web_search_is_another_method(web, listed, server):
    server.on("/duckduckgo", duckduckgo_page(rows(2)))
    hits = pd.concat([listed(papers(1)), web.search("coral", provider="duckduckgo")])
    assert boxes(web.flow(decided(web.dedupe(hits), FATES[:3])), "other methods")["Websites"] == 2
