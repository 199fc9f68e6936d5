import pandas as pd
import pytest

from tests.support.replies import catalogue


@pytest.fixture
def listed(web, server):
    """Search a catalogue that holds just these rows."""

    def search(rows, provider="crossref", query="coral", **options):
        server.on(f"/{provider}", catalogue(provider, rows))
        return web.search(query, provider=provider, **{"limit": 100} | options)

    return search


@pytest.fixture
def read(web, server):
    """Fetch pages that have these bodies."""

    def fetch(*bodies):
        start = len(server.requests)
        return web.fetch([server.on(f"/page/{n}/", body) for n, body in enumerate(bodies, start)])

    return fetch


@pytest.fixture(params=["as it is", "csv", "parquet"])
def saved(request, tmp_path):
    """Return a frame as it comes back from a file."""

    def round_trip(frame):
        if request.param == "csv":
            frame.to_csv(tmp_path / "saved.csv", index=False)
            return pd.read_csv(tmp_path / "saved.csv")
        if request.param == "parquet":
            frame.to_parquet(tmp_path / "saved.parquet")
            return pd.read_parquet(tmp_path / "saved.parquet")
        return frame

    return round_trip
