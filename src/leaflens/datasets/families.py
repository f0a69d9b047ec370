"""Families: photos that must stay on one side of a split, as copies or as group mates."""

from collections.abc import Sequence

from scipy.cluster.hierarchy import DisjointSet

from leaflens.datasets.names import name_key
from leaflens.datasets.photos import LabelledPhoto


def find_families(photos: Sequence[LabelledPhoto], copies: list[list[int]]) -> list[list[int]]:
    """Return the rows of each family. A photo with no copy and no group is a family of one."""
    families = DisjointSet(range(len(photos)))
    for first, *rest in copies:
        for row in rest:
            families.merge(first, row)
    first_in: dict[str, int] = {}
    for row, photo in enumerate(photos):
        if photo.group:
            families.merge(row, first_in.setdefault(name_key(photo.group), row))
    return [sorted(rows) for rows in families.subsets()]
