"""The labelled pages, their split by site, and the scorer that comes with them."""

from __future__ import annotations

import runpy
from hashlib import sha256
from pathlib import Path
from tempfile import gettempdir
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

SHARED = Path(__file__).resolve().parents[3] / "shared"
scorer = SimpleNamespace(**runpy.run_path(str(SHARED / "tools" / "score_extraction.py")))

Labelled = dict[str, Any]
FOLDS = 4  # fold 0 is the test: features, rules and the recipe are tuned on the others alone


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


def labelled_pages() -> list[Labelled]:
    return list(scorer.read_pages(SHARED / "data" / "labelled-pages" / "pages.jsonl.xz"))
