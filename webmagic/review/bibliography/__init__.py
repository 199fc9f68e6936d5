"""Bibliographies: BibTeX, RIS and CSL-JSON, with the evidence for every entry."""

from webmagic.review.bibliography.cite import cite

__all__ = ["cite"]
