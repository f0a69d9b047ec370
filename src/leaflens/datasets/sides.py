"""Choose a side of the split for each family of photos."""

from collections import Counter
from collections.abc import Mapping, Sequence

from leaflens.datasets.photos import LabelledPhoto, Part

Family = Sequence[LabelledPhoto]
_HELD_OUT: tuple[Part, ...] = ("test", "validation")


def choose_sides(families: Sequence[Family], shares: Mapping[Part, float]) -> list[Part]:
    """Return each family's side. The families come shuffled, and the first ones are held out."""
    sides = [_ready_made_side(family) for family in families]
    _keep_every_class_in_training(families, sides)
    strata = {
        index: Counter((photo.source, photo.label) for photo in family)
        for index, family in enumerate(families)
        if sides[index] == "train"
    }
    sizes: Counter[tuple[str, str]] = Counter()
    for counts in strata.values():
        sizes.update(counts)
    ready_made = {(photo.source, photo.part) for family in families for photo in family}
    for part in _HELD_OUT:
        wanted = {
            (source, label): int(size * shares[part] + 0.5)
            for (source, label), size in sizes.items()
            if (source, part) not in ready_made
        }
        for index in _cut(strata, wanted):
            sides[index] = part
            del strata[index]
    return sides


def is_for_training(photo: LabelledPhoto) -> bool:
    return photo.part not in _HELD_OUT


def _ready_made_side(family: Family) -> Part:
    parts = {photo.part for photo in family}
    return next((part for part in _HELD_OUT if part in parts), "train")


def _keep_every_class_in_training(families: Sequence[Family], sides: list[Part]) -> None:
    """Where all of a class's training photos are tied to held-out ones, one family trains."""
    labels = [{photo.label for photo in family if is_for_training(photo)} for family in families]
    trained = set().union(*(own for own, s in zip(labels, sides, strict=True) if s == "train"))
    for index, own in enumerate(labels):
        if own - trained:
            sides[index] = "train"
            trained |= own


def _cut(
    strata: Mapping[int, Counter[tuple[str, str]]], wanted: Mapping[tuple[str, str], int]
) -> list[int]:
    """Pick families that come close to the wanted count of each source and label."""
    labels = {index: {label for _, label in counts} for index, counts in strata.items()}
    families_left = Counter(label for own in labels.values() for label in own)
    missing = dict(wanted)
    picked: set[int] = set()

    def pick(index: int) -> None:
        if all(families_left[label] > 1 for label in labels[index]):
            picked.add(index)
            families_left.subtract(labels[index])
            for stratum, count in strata[index].items():
                missing[stratum] -= count

    candidates = [index for index, counts in strata.items() if counts.keys() <= wanted.keys()]
    for index in candidates:
        # Positive when the family lowers the squared distance to the wanted counts.
        if sum(n * (2 * missing[stratum] - n) for stratum, n in strata[index].items()) > 0:
            pick(index)
    # A few large plots all overshoot the share, yet holding one out beats measuring nothing.
    for index in sorted(
        (i for i in candidates if i not in picked), key=lambda index: strata[index].total()
    ):
        if any(0 < wanted[stratum] == missing[stratum] for stratum in strata[index]):
            pick(index)
    return sorted(picked)
