"""Scholarly works: their record, names and identifiers, and the formats that list them."""
