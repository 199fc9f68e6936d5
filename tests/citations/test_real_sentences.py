from benchmarks.quotations import drawn, outcomes, score
from tests.support.needs import shared


def test_sentences_drawn_from_real_pages_and_pdfs(web, tmp_path):
    shared("labelled-pages"), shared("pdf-tables")
    of_pages, of_pdfs = drawn(web, tmp_path, pages=30, pdfs=3, seed=7)
    right, total = score(outcomes(web, of_pages + of_pdfs))
    assert total["exact"] > 100 and of_pdfs
    # A sample this small leaves room for two sentences that were drawn badly.
    assert right["exact"] >= total["exact"] - 2
    assert right["edited"] >= total["edited"] - 2
    assert right["not found"] == total["not found"]
