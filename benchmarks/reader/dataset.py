"""Load labelled pages from a folder, and split them by site.

The folder holds clones of the public sets under their own names, or a `pages.jsonl.xz` with one
page a line. docs/contributing/readers.md describes both.
"""

from __future__ import annotations

import gzip
import json
import lzma
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from typing import Any
from urllib.parse import urlsplit

Labelled = dict[str, Any]
FOLDS = 4  # fold 0 is the test: features, rules and the recipe are tuned on the others alone
MIN_WORDS = 10  # a shorter expected text is a failed label


def model_without(fold: int) -> Path:
    return Path(gettempdir()) / f"webmagic-model-without-fold-{fold}.npz"


def site_of(url: str) -> str:
    """Return a domain's name without its suffix: "bbc" for news.bbc.co.uk."""
    labels = (urlsplit(url).hostname or url).split(".")[:-1] or [url]
    if len(labels) > 1 and labels[-1] in ("ac", "co", "com", "edu", "gov", "net", "org"):
        labels.pop()
    return labels[-1]


def fold_of(page: Labelled) -> int:
    return sha256(site_of(page["url"]).encode()).digest()[0] % FOLDS


def labelled_pages(folder: Path) -> list[Labelled]:
    if (packed := folder / "pages.jsonl.xz").is_file():
        with lzma.open(packed, "rt", encoding="utf-8") as lines:
            return [json.loads(line) for line in lines]
    loaders = {
        "web-content-extraction-benchmark": _wcxb,
        "article-extraction-benchmark": _news,
        "trafilatura": _phrases,
    }
    pages: dict[str, Labelled] = {}
    for name, load in loaders.items():
        if (folder / name).is_dir():
            usable = [page for page in load(folder / name) if _is_usable(page)]
            if not usable:
                raise SystemExit(f"{folder / name} has no labelled pages in the expected layout.")
            print(f"{name}: {len(usable)} pages")
            pages |= {page["url"]: page for page in usable}
    if not pages:
        raise SystemExit(f"{folder} holds neither {packed.name} nor any of: {', '.join(loaders)}.")
    return list(pages.values())


def _is_usable(page: Labelled) -> bool:
    text = page["expected_text"]
    has_label = text is None or len(text.split()) >= MIN_WORDS
    return bool(has_label and page["html"] and "://" in (page["url"] or ""))


def _wcxb(clone: Path) -> Iterator[Labelled]:
    """Only its development split, so that its test split stays unseen."""
    for path in sorted((clone / "dev" / "ground-truth").glob("*.json")):
        record = json.loads(path.read_bytes())
        labels = record.get("ground_truth")
        if not isinstance(labels, dict):
            continue
        page_type = (record.get("_internal") or {}).get("page_type") or "article"
        if isinstance(page_type, dict):
            page_type = page_type.get("primary", "article")
        yield {
            "set": "wcxb",
            "page_type": "collection" if page_type == "category" else page_type,
            "url": record.get("url"),
            "html": _html(clone / "dev" / "html" / f"{path.stem}.html.gz"),
            "expected_text": labels.get("main_content") or "",
            "title": labels.get("title"),
            "author": labels.get("author"),
            "date": labels.get("publish_date"),
        }


def _news(clone: Path) -> Iterator[Labelled]:
    for name, labels in json.loads((clone / "ground-truth.json").read_bytes()).items():
        yield {
            "set": "aeb",
            "page_type": "article",
            "url": labels.get("url"),
            "html": _html(clone / "html" / f"{name}.html.gz"),
            "expected_text": labels["articleBody"],
        }


def _phrases(clone: Path) -> Iterator[Labelled]:
    tests = clone / "tests"
    for url, labels in json.loads((tests / "evaldata.json").read_bytes()).items():
        paths = (tests / folder / labels["file"] for folder in ("cache", "eval"))
        author = labels.get("author")
        yield {
            "set": "traf",
            "page_type": "mixed",
            "url": url,
            "html": next((_html(path) for path in paths if path.is_file()), None),
            "expected_text": None,
            "must_have": labels["with"],
            "must_not_have": labels["without"],
            "title": labels.get("title"),
            "author": "; ".join(author) if isinstance(author, list) else author,
            "date": labels.get("date"),
        }


def _html(path: Path) -> str | None:
    """Return None for a page that is not UTF-8."""
    body = path.read_bytes()
    try:
        return (gzip.decompress(body) if path.suffix == ".gz" else body).decode()
    except UnicodeDecodeError:
        return None
