"""The manual's page on capture runs, and says what the product says."""

from tests.manual.test_manual import examples


def test_the_example_records_and_replays_with_the_status_line_shown(run, public):
    public.on("/data.csv", b"year,pumps\n2024,98\n")
    public.on("/search", lambda request: request.json)
    opening, cell = examples("docs/reference/capture.md", "ipython")
    run(opening, cell)
    assert run.shown == examples("docs/reference/capture.md", "text")[0].strip()
    run(f"{opening.strip()} --offline", cell)
    assert run("pumps['pumps'][0], found.json()") == (98, {"q": "heat pump"})
    assert len(public.requests) == 2
