"""PDFs: how right their tables are, how many words are kept, and speed beside pymupdf4llm.

The documents are those of the ICDAR 2013 table competition, each NAME.pdf with its tables as grids
in NAME.json. pymupdf4llm is under the AGPL and in no dependency group: install it to compare.
"""

import importlib.util
import io
import json
import re
import time
import unicodedata
from collections import Counter
from itertools import pairwise, zip_longest
from statistics import fmean

import pypdfium2

from benchmarks.timing import in_new_process, memory_mb, shown
from tests.support.formats.pdfs import document, lines, scatter_plot
from tests.support.needs import SHARED_DATA
from webmagic.documents import read_body
from webmagic.text.markdown import rendered

LABELLED = SHARED_DATA / "pdf-tables"


def pipe_tables(text):
    """Yield the span and the cells of each table in a PDF's Markdown."""
    for found in re.finditer(r"(?m)^\| .* \|\n\|(?: --- \|)+(?:\n\| .* \|$)*", text):
        first, _, *rest = re.sub(r"(?<!\\)<(?:br|/?su[bp])>", " ", found[0]).split("\n")
        yield found.span(), [line[2:-2].split(" | ") for line in (first, *rest)]


def read(body):
    return read_body(io.BytesIO(body), "application/pdf", "")


def with_cpu_time(work, bodies):
    work(bodies[0])  # imports and models load once
    started = time.process_time()
    return [work(body) for body in bodies], time.process_time() - started


def with_pymupdf4llm(body):
    import pymupdf
    import pymupdf4llm

    return pymupdf4llm.to_markdown(pymupdf.open(stream=body), use_ocr=False)


def neighbours(tables):
    """Count the pairs of unequal cells that are next to each other, passing over blanks."""
    pairs = Counter()
    for table in tables:
        rows = [["".join(words(cell or "")) for cell in row] for row in table]
        for axis, sequences in enumerate((rows, zip_longest(*rows))):
            for cells in sequences:
                pairs.update((axis, *p) for p in pairwise(filter(None, cells)) if p[0] != p[1])
    return pairs


def table_score(texts, labels):
    """Return the competition's F1, and the documents' mean precision and recall that give it."""
    precisions, recalls = [], []
    for text, tables in zip(texts, labels, strict=True):
        found, wanted = neighbours(rows for _, rows in pipe_tables(text)), neighbours(tables)
        right = (found & wanted).total()
        precisions.append(right / (found.total() or 1))
        recalls.append(right / (wanted.total() or 1))
    precision, recall = fmean(precisions), fmean(recalls)
    return 2 * precision * recall / (precision + recall), precision, recall


def words(text):
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())


def words_kept(body, text):
    """Return how many of PDFium's words are in the text, and how many it has.

    A running header is one of a page's outer two lines that recurs, numbers apart, on another.
    """
    pages = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(body)]
    pages = [page.replace("\ufffe", "").splitlines() for page in pages]
    outer = [{re.sub(r"\d+", "0", line) for line in page[:2] + page[-2:]} for page in pages]
    uses = Counter(line for page in outer for line in page)
    wanted = Counter(
        word
        for page in pages
        for at, line in enumerate(page)
        if 2 <= at < len(page) - 2 or uses[re.sub(r"\d+", "0", line)] < 2
        for word in words(line)
    )
    found = Counter(words(rendered(text).text.replace("<br>", " ")))
    return (wanted & found).total(), wanted.total()


def cost(body):
    read(document(lines("Imports are not counted.")))
    before, started = memory_mb("VmRSS"), time.process_time()
    page = read(body)
    taken = time.process_time() - started
    assert page.text and not page.notice
    return f"{shown(taken)} of CPU, {memory_mb('VmHWM') - before:.0f} MB"


def labelled(folder):
    """Return the PDFs' bytes, and the true tables of each."""
    paths = sorted(folder.glob("*.pdf"))
    labels = [json.loads(path.with_suffix(".json").read_bytes()) for path in paths]
    return [path.read_bytes() for path in paths], labels


def measure_labelled(bodies, labels):
    pages, mine = with_cpu_time(read, bodies)
    texts = [page.text for page in pages]
    score = "F1 {:.3f} (precision {:.3f}, recall {:.3f})".format(*table_score(texts, labels))
    yield f"The tables of {len(bodies)} PDFs", score

    counts = [words_kept(*pair) for pair in zip(bodies, texts, strict=True)]
    kept, total = map(sum, zip(*counts, strict=True))
    least = min(kept / total for kept, total in counts)
    yield "PDFium's words kept", f"{kept / total:.1%}; at least {least:.1%} in each"

    speed = f"{shown(mine)} of CPU"
    if importlib.util.find_spec("pymupdf4llm"):
        _, theirs = with_cpu_time(with_pymupdf4llm, bodies)
        speed += f" against {shown(theirs)} for pymupdf4llm: {theirs / mine:.1f} times as fast"
    yield f"Reading their {sum(len(page.page_starts) for page in pages)} pages", speed


def measure():
    if LABELLED.is_dir():
        yield from measure_labelled(*labelled(LABELLED))
    prose = "Divers counted the corals along each transect, and then did so again on day {}."
    book = [lines(*(prose.format(page * line) for line in range(45))) for page in range(1400)]
    yield "A PDF of 1,400 pages", in_new_process(cost, document(*book))
    yield "A vector plot of a million points", in_new_process(cost, scatter_plot(1_000_000))
