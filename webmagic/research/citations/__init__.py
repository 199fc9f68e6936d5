"""Bibliographies: BibTeX, RIS and CSL-JSON, with the evidence for every entry."""

from webmagic.research.citations.bibliography import cite

__all__ = ["cite"]
