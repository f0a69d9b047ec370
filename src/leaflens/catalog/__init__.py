"""Crops and conditions: their names, signs and advice, in English and Chinese."""

from leaflens.catalog.labels import is_healthy, split_label
from leaflens.catalog.lookup import Catalog, Entry, LookAlike
from leaflens.catalog.reader import LANGUAGES

__all__ = ["LANGUAGES", "Catalog", "Entry", "LookAlike", "is_healthy", "split_label"]
