"""Record the sample archive afresh through the product, then replay it for the saved outputs."""

import shutil
import tempfile
from pathlib import Path

import pandas as pd

from notebooks.recording import running
from notebooks.recording.sample_site import CONTENT, sample_site
from notebooks.recording.saving import refresh_citations, save
from tests.support.documents import pdf
from tests.support.home import write_config
from tests.support.standin import StandIn

GUISES = {"review.ipynb": "Catalogue"}
SHEETS = dict.fromkeys(("screener-1", "screener-2", "agreed"), "screening")
SHEETS |= dict.fromkeys(("full-texts", "update"), "eligibility")
LIBRARY_COPY = "Sample data. Under trees the afternoon air was 1 degree cooler than under awnings."
# No real catalogue is to be named as the source of an invented paper.
SETTINGS = {
    "search.provider": "sample",
    "providers.openalex.enabled": False,
    "providers.europepmc.enabled": False,
}


def install_plugin(folder, guise):
    """Lay out what pip would, so that the product finds the provider by its entry point."""
    metadata = folder / "webmagic_sample-1.dist-info"
    metadata.mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("sample_provider.py"), folder)
    files = {
        "METADATA": "Metadata-Version: 2.1\nName: webmagic-sample\nVersion: 1\n",
        "entry_points.txt": f"[webmagic.providers]\nsample = sample_provider:{guise}\n",
    }
    for name, text in files.items():
        (metadata / name).write_text(text, encoding="utf-8")
    return folder


def supply_files(folder):
    """Put there what a reviewer would have: exports, a library's PDF and filled sheets."""
    for export in CONTENT.glob("*.ris"):
        shutil.copy(export, folder)
    (folder / "library-copy.pdf").write_bytes(pdf([LIBRARY_COPY]).body)
    votes = pd.read_csv(CONTENT / "votes.csv")
    for name, stage in SHEETS.items():
        sheet = votes[["title", "year"]].assign(**{stage: votes[name]})
        sheet["reason"] = votes["reason"].where(votes[name] == "exclude")
        sheet.to_excel(folder / f"{name}.xlsx", index=False)
    return list(folder.iterdir())


def record(names, folder, scratch):
    """Run each notebook, solutions included, with its archive online, and return the runs."""
    runs = {}
    supplied = supply_files(folder)
    with sample_site(scratch) as variables, StandIn() as other_providers:
        home = write_config(scratch / "author", other_providers.url, SETTINGS)
        for name in names:
            shutil.copy(running.NOTEBOOKS / name, folder)
            notebook = running.with_solutions(running.read(folder / name))
            for cell in notebook.cells:
                cell.source = cell.source.replace(running.OPENS_THE_SAMPLE, "%web_archive sample")
            plugin = install_plugin(scratch / "plugin", GUISES.get(name, "Engine"))
            runs[name] = running.run(notebook, folder, home, plugins=[plugin], **variables)
    for path in supplied:
        path.unlink()  # the archive replays it
    return runs


def replay(path, recorded, scratch):
    """Run a notebook as a newcomer does: offline, with no plugin and an empty home."""
    notebook = running.read(path)
    refresh_citations(notebook, path.with_name("sample"))
    # A notebook that verifies itself reads this file, which must already show the new hashes.
    outputs = {cell.id: cell.get("outputs") for cell in recorded.cells}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = outputs[cell.id]
    save(notebook, path)
    save(running.run(notebook, path.parent, scratch / path.stem, TESTS_NO_NETWORK="1"), path)


def rebuild(names, destination):
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        folder = scratch / "notebooks"
        folder.mkdir()
        for name, recorded in record(names, folder, scratch).items():
            replay(folder / name, recorded, scratch)
        # Only now, so that a failure leaves the committed files as they were.
        if (destination / "sample").exists():
            shutil.rmtree(destination / "sample")
        shutil.copytree(folder / "sample", destination / "sample")
        for name in names:
            shutil.copy(folder / name, destination)


if __name__ == "__main__":
    rebuild(running.NAMES, running.NOTEBOOKS)
    print(f"Recorded notebooks/sample, and saved {', '.join(running.NAMES)}.")
