"""Labels and ready-made splits, read from the names of folders."""

from collections import Counter
from pathlib import PurePath

from leaflens.datasets.listing import ListedFile, Listing, Steps, printable
from leaflens.datasets.names import counted, exported_scan, is_generic, part_named, some_of, tidy
from leaflens.datasets.photos import Dataset, LabelledPhoto, Part, Skipped


def read_class_folders(source: str, listing: Listing) -> Dataset:
    files = [file for file in listing.files if file.is_photo()]
    dataset = Dataset([], [], [])
    wrapper = _wrapper(files)
    if wrapper:
        dataset.notes.append(f"The classes of {source} are read from {_shown(source, wrapper)}.")
    reader = _FolderReader(source, listing.folders, dataset)
    reader.read_top(files, wrapper)
    dataset.notes.extend(_note_other_files(source, listing.files, files))
    return dataset


class _FolderReader:
    """Adds what it finds to a dataset. Each method takes the photos below the folder `at`."""

    def __init__(self, source: str, folders: set[Steps], dataset: Dataset) -> None:
        self.source, self.folders, self.dataset = source, folders, dataset

    def read_top(self, files: list[ListedFile], at: Steps) -> None:
        self._skip([f for f in files if f.steps[: len(at)] != at], "It is not in a class folder.")
        files = [file for file in files if file.steps[: len(at)] == at]
        loose, below = _by_folder(files, at)
        parts = {name: part for name in below if (part := part_named(name))}
        for name, part in parts.items():
            self._read_part(below[name], (*at, name), part)
        others = [file for name in below if name not in parts for file in below[name]]
        if any(photo.part == "train" for photo in self.dataset.photos):
            self._skip(loose + others, "It is outside the train, validation and test folders.")
        else:
            self._read_classes(loose + others, at, None)

    def _read_part(self, files: list[ListedFile], at: Steps, part: Part) -> None:
        loose, below = _by_folder(files, at)
        only = next(iter(below)) if len(below) == 1 and not loose else None
        if only and (part_named(only) or is_generic(only)):  # Kaggle's train/train/
            self._read_part(files, (*at, only), part)
        elif below:
            self._read_classes(files, at, part)
        else:
            self.dataset.notes.append(
                f"{_shown(self.source, at)} has no class folders, so its "
                f"{counted(len(files), 'photo')} cannot be used."
            )

    def _read_classes(self, files: list[ListedFile], at: Steps, part: Part | None) -> None:
        loose, below = _by_folder(files, at)
        self._skip(loose, "It is not in a class folder.")
        nested = set()
        for name, members in below.items():
            label = tidy(printable(name))
            if not label:
                self._skip(members, "Its class folder has a blank name.")
                continue
            for file in members:
                inner = file.steps[len(at) + 1 : -1]
                inner_part = part_named(inner[0]) if inner and not part else None  # rust/test/
                if inner and not inner_part:
                    nested.add(label)
                side, scan = part or inner_part, exported_scan(file.steps[-1])
                self.dataset.photos.append(
                    LabelledPhoto(file.name, label, self.source, side, scan, file.location)
                )
        shown = _shown(self.source, at)
        if nested:
            self.dataset.notes.append(
                f"In {shown}, photos in sub-folders take the class of the folder above: "
                f"{some_of(nested)}."
            )
        present = {steps[-1] for steps in self.folders if steps[:-1] == at}
        empty = [printable(name) for name in present - set(below) if not part_named(name)]
        if below and empty:
            self.dataset.notes.append(f"In {shown}, no photos are in: {', '.join(sorted(empty))}.")

    def _skip(self, files: list[ListedFile], reason: str) -> None:
        self.dataset.skipped.extend(Skipped(file.name, reason) for file in files)


def _wrapper(files: list[ListedFile]) -> Steps:
    """The folders, such as the one that zipping adds, that lie around all the classes."""
    at: Steps = ()
    while True:
        _, below = _by_folder(files, at)
        if len(below) != 1:
            return at
        [(name, files)] = below.items()
        loose, inner = _by_folder(files, (*at, name))
        holds_classes = not loose or (len(inner) > 1 and 2 * len(loose) < len(files))
        if part_named(name) or not holds_classes:
            return at
        at = (*at, name)


def _by_folder(
    files: list[ListedFile], at: Steps
) -> tuple[list[ListedFile], dict[str, list[ListedFile]]]:
    """The files right in a folder, and those below each of its sub-folders."""
    loose = []
    below: dict[str, list[ListedFile]] = {}
    for file in files:
        if len(file.steps) == len(at) + 1:
            loose.append(file)
        else:
            below.setdefault(file.steps[len(at)], []).append(file)
    return loose, below


def _note_other_files(source: str, files: list[ListedFile], photos: list[ListedFile]) -> list[str]:
    others = Counter(file.suffix for file in files) - Counter(file.suffix for file in photos)
    kinds = some_of(f"{printable(suffix) or 'no suffix'} ({n})" for suffix, n in others.items())
    return [f"Files in {source} that are not photos are left out: {kinds}."] if others else []


def _shown(source: str, steps: Steps) -> str:
    return printable(PurePath(source, *steps))
