"""Which columns of a table hold the label, the group and the split."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from leaflens.datasets.names import is_column, is_file_column, name_key, tidy
from leaflens.datasets.table import Table
from leaflens.errors import DataError

_LABEL = "labels?|class|classes|classlabel|标签|类别"
_LABEL_LIKE = "category|target|diseases?|diagnosis|condition|cultivar|variety|species|病害|品种"
_GROUP = "group|分组"
_GROUP_LIKE = "plant|plot|tree|vine|leaf|field|orchard|植株|地块"
_PART = "split|set|subset|partition|划分"
_TICKED = re.compile(r"1([.,]0*)?(e\+?0+)?|true|yes|y|x|是")
_UNTICKED = re.compile(r"0([.,]0*)?(e\+?0+)?|false|no|n|否|")


@dataclass(frozen=True)
class Columns:
    files: list[int]
    """Those that may name the photos; what is on disk decides between `id` and `file`."""
    labels: list[int]
    """One column of class names, or a one-hot column for each class."""
    group: int | None
    part: int | None


def find_columns(table: Table) -> Columns:
    files = [index for index, heading in enumerate(table.header) if is_file_column(heading)]
    group = _named(table, _GROUP, "group")
    if group is None:
        group = _named(table, _GROUP_LIKE, "group")
    part = _named(table, _PART, "split")
    rest = [i for i, name in enumerate(table.header) if name and i not in (*files, group, part)]
    return Columns(files, _label_columns(table, rest), group, part)


def read_labels(table: Table, columns: list[int]) -> dict[int, list[str]]:
    """Return each line's labels: one, or else none or several."""
    if len(columns) > 1:
        return {
            line: [tidy(table.header[i]) for i in columns if _is_ticked(table, line, i)]
            for line in table.rows
        }
    cells = {line: tidy(row[columns[0]]) for line, row in table.rows.items()}
    known = set(map(name_key, cells.values()))
    return {line: _labels_in(cell, known) for line, cell in cells.items()}


def _label_columns(table: Table, rest: list[int]) -> list[int]:
    if (label := _named(table, _LABEL, "label")) is not None:
        return [label]
    one_hot = [index for index in rest if _is_one_hot(table.column(index))]
    label = _named(table, _LABEL_LIKE, "label", besides=one_hot if len(one_hot) > 1 else [])
    if label is None and len(one_hot) > 1:
        return one_hot
    if label is not None and len(one_hot) < 2:
        return [label]
    if len(rest) == 1:
        return rest
    raise DataError(
        f"It is not clear which column of {table.name} holds the classes "
        f"({', '.join(filter(None, table.header))}). Name that column “label”."
    )


def _named(table: Table, words: str, role: str, besides: Sequence[int] = ()) -> int | None:
    found = [
        i for i, name in enumerate(table.header) if is_column(name, words) and i not in besides
    ]
    plain = [index for index in found if name_key(table.header[index]) == role]
    if len(plain or found) > 1:
        raise DataError(
            f"{table.name} has several columns that could be the {role}: "
            f"{', '.join(table.header[i] for i in found)}. Name just one of them “{role}”."
        )
    return next(iter(plain or found), None)


def _is_one_hot(cells: list[str]) -> bool:
    """By most cells, so that a typing error is reported instead of losing the class."""
    filled = [cell for cell in cells if cell]
    return 2 * sum(_tick(cell) is not None for cell in filled) > len(filled)


def _tick(cell: str) -> bool | None:
    key = name_key(cell)
    return True if _TICKED.fullmatch(key) else False if _UNTICKED.fullmatch(key) else None


def _is_ticked(table: Table, line: int, column: int) -> bool:
    cell = table.rows[line][column]
    if (ticked := _tick(cell)) is None:
        raise DataError(
            f"{table.name}, line {line}: the one-hot column “{table.header[column]}” "
            f"must hold 0 or 1, not “{cell}”."
        )
    return ticked


def _labels_in(cell: str, known: set[str]) -> list[str]:
    """`rust scab` is two labels where both also occur alone; `leaf rust` is one."""
    for separator in ("[;|,+/，；、]", " "):
        pieces = [piece.strip() for piece in re.split(separator, cell) if piece.strip()]
        if len(pieces) > 1 and all(name_key(piece) in known for piece in pieces):
            return pieces
    return [cell] if cell else []
