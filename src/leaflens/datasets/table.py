"""Cut a CSV file into a header and rows, as Excel, Kaggle or a text editor saved it."""

import csv
import io
from dataclasses import dataclass
from pathlib import PurePath

from leaflens.datasets.names import is_file_column
from leaflens.errors import DataError
from leaflens.imaging.files import PHOTO_SUFFIXES

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 50


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    rows: dict[int, list[str]]
    """By line number; each is as long as the header."""

    def column(self, index: int) -> list[str]:
        return [row[index] for row in self.rows.values()]


def parse_table(name: str, content: bytes) -> Table:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(
            f"{name} is not UTF-8 text. In Excel, choose Save As, then “CSV UTF-8”."
        ) from error
    lines = [line.rstrip(" \n") + "\n" for line in io.StringIO(text, newline=None)]
    try:
        start, delimiter, header = _find_header(name, lines)
    except csv.Error as error:
        raise DataError(f"{name} is not a CSV file ({error}).") from error
    # Strict, or one stray quote would swallow all the rows after it.
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = {}
    line = start + 1
    try:
        for cells in reader:
            row = [cell.strip() for cell in cells]
            if any(row[len(header) :]):
                raise DataError(
                    f"{name}, line {line}, has more cells than the header. "
                    f"Put quotes around a value that contains “{delimiter}”."
                )
            row = (row + [""] * len(header))[: len(header)]
            if any(row) and row != header:
                rows[line] = row
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{name}, line {line}, has a misplaced quote ({error}).") from error
    if not rows:
        raise DataError(f"{name} has no rows below its header.")
    return Table(name, header, rows)


def _find_header(name: str, lines: list[str]) -> tuple[int, str, list[str]]:
    """Return how many lines come before the rows, the delimiter, and the column names."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            cells = [cell.strip() for cell in cells]
            filled = [cell for cell in cells if cell]
            if len(filled) > 1 and any(PurePath(c).suffix.lower() in PHOTO_SUFFIXES for c in cells):
                if len(cells) == 2 and not "".join(lines[:number]).strip():
                    return number, delimiter, ["file", "label"]
                raise _no_header(name)
            if len(filled) > 1 and any(map(is_file_column, cells)):
                return number + 1, delimiter, cells
    raise _no_header(name)


def _no_header(name: str) -> DataError:
    return DataError(
        f"{name} has no header row with both a file column and a label column. "
        "Name the column of file names “file”, and that of classes “label”."
    )
