"""How `dedupe` compares records, which looking a work up by its title shares."""

from webmagic.works.likeness import (
    EVIDENCE,
    candidates,
    evidence,
    plainly_differ,
    published_apart,
    same_first_author,
)

__all__ = [
    "EVIDENCE",
    "candidates",
    "evidence",
    "plainly_differ",
    "published_apart",
    "same_first_author",
]
