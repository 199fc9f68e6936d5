"""Bibliographies: BibTeX, RIS and CSL-JSON, with the evidence for every entry."""
