"""JATS, the XML in which publishers and PubMed Central keep articles."""
