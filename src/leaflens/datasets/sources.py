"""Read one source of labelled photos: a folder, a ZIP file or a CSV file."""

from dataclasses import replace
from pathlib import Path, PurePath

from leaflens.datasets.folders import read_class_folders
from leaflens.datasets.listing import ListedFile, Listing, list_folder, list_zip, printable
from leaflens.datasets.locate import PhotoIndex, index_near
from leaflens.datasets.names import is_generic, part_named, some_of
from leaflens.datasets.photos import Dataset
from leaflens.datasets.rows import read_rows
from leaflens.datasets.table import parse_table
from leaflens.errors import DataError, PhotoError

_TABLE_SUFFIXES = (".csv", ".tsv")
_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_LAYOUT = "Put the photos in one folder for each class, or give a CSV file of files and labels."


def read_source(path: Path) -> Dataset:
    """Return at least one labelled photo, or raise `DataError`."""
    source = printable(path)
    try:
        dataset = _read(source, path)
    except OSError as error:
        unread = printable(error.filename or path)
        raise DataError(f"{unread} cannot be read: {error.strerror}.") from error
    if not dataset.photos:
        causes = [f"{file.name}: {file.reason}" for file in dataset.skipped[:1]] + dataset.notes
        raise DataError(" ".join([f"No labelled photos were found in {source}.", *causes, _LAYOUT]))
    return dataset


def _read(source: str, path: Path) -> Dataset:
    if path.is_dir():
        return _read_listing(source, list_folder(path))
    if not path.exists():
        raise DataError(f"{source} does not exist.")
    suffix = path.suffix.lower() if path.is_file() else None
    if suffix == ".zip":
        return _read_listing(source, list_zip(path))
    if suffix in (*_TABLE_SUFFIXES, ".txt"):
        table = parse_table(source, path.read_bytes())
        return read_rows(source, table, lambda cells: index_near(path, cells))
    if suffix in _WORKBOOK_SUFFIXES:
        raise DataError(f"{source} is a workbook. Save it as “CSV UTF-8” and give that file.")
    raise DataError(f"{source} is not a folder, a ZIP file or a CSV file. {_LAYOUT}")


def _read_listing(source: str, listing: Listing) -> Dataset:
    """Class folders come first; a Kaggle download has none, and a table instead."""
    dataset = read_class_folders(source, listing)
    tables = [file for file in listing.files if file.suffix in _TABLE_SUFFIXES]
    has_classes = dataset.photos and not any(is_generic(photo.label) for photo in dataset.photos)
    if has_classes or not tables:
        return dataset
    file = _label_table(source, tables)
    try:
        content = file.location.read_bytes()
    except PhotoError as error:
        raise DataError(f"{file.name}: {error}") from error
    at = file.steps[:-1]
    index = PhotoIndex(
        replace(other, steps=other.steps[len(at) :])
        for other in listing.files
        if other.steps[: len(at)] == at
    )
    dataset = read_rows(source, parse_table(file.name, content), lambda _: index)
    others = some_of(table.name for table in tables if table is not file)
    note = f"The labels are read from {file.name}" + (
        f", and not from {others}." if others else "."
    )
    return replace(dataset, notes=[note, *dataset.notes])


def _label_table(source: str, tables: list[ListedFile]) -> ListedFile:
    choice = [file for file in tables if part_named(PurePath(file.name).stem) == "train"] or tables
    if len(choice) > 1:
        raise DataError(
            f"{source} has no class folders, and several tables: "
            f"{some_of(file.name for file in tables)}. Give the one that holds the labels."
        )
    return choice[0]
