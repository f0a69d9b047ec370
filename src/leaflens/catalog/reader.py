"""Read and check one catalog file. Built-in files and a model's own share the format."""

import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from leaflens.catalog.labels import match_key
from leaflens.errors import UsageError

LANGUAGES = ("en", "zh")

# A checked table. Every text in it is a dict with a value for each of LANGUAGES.
Record = dict[str, Any]
# Takes a value and its place in the file; returns the value as it is kept.
Check = Callable[[object, str], Any]


@dataclass(frozen=True)
class Records:
    """One file's crops and labels, by their match keys."""

    crops: dict[str, Record]
    labels: dict[str, Record]


def read_records(path: Path) -> Records:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _table(document, "the top level", ("crops", "labels"))
        return Records(
            crops=_section(document.get("crops", {}), "crops", _CROP),
            labels=_section(document.get("labels", {}), "labels", _LABEL),
        )
    except OSError as error:
        raise UsageError(f"Cannot read the catalog {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"The catalog {path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f"The catalog {path} is not valid TOML: {error}. Texts need straight quotes, and so "
            'do labels with spaces or Chinese characters: [labels."红星"].'
        ) from error
    except UsageError as error:
        raise UsageError(f"In the catalog {path}, {error}.") from None


def _section(value: object, section: str, checks: Mapping[str, Check]) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for name, table in _table(value, section).items():
        where, key = f"{section}.{name}", match_key(name)
        if key in records:
            raise UsageError(
                f"{where} repeats {section}.{records[key]['id']}: "
                "letter case, spaces and underscores do not tell entries apart"
            )
        records[key] = {"id": name, **_record(table, where, checks)}
    return records


def _record(value: object, where: str, checks: Mapping[str, Check]) -> Record:
    table = _table(value, where, checks)
    return {key: checks[key](item, f"{where}.{key}") for key, item in table.items()}


def _table(value: object, where: str, keys: Collection[str] | None = None) -> dict[str, object]:
    if not isinstance(value, dict):
        raise UsageError(f"{where} must be a table, such as [{where}]")
    for key in value:
        if keys is not None and key not in keys:
            raise UsageError(f"{where} has the unknown key '{key}' (known: {', '.join(keys)})")
    return value


def _text(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise UsageError(f"{where} must be a text in quotes, not {value!r}")
    if not value.strip():
        raise UsageError(f"{where} is empty: fill it in or leave it out")
    return value.strip()


def _flag(value: object, where: str) -> bool:
    if not isinstance(value, bool):
        raise UsageError(f"{where} must be true or false, without quotes")
    return value


def _list_of(check: Check) -> Check:
    def check_list(value: object, where: str) -> list[Any]:
        if not isinstance(value, list):
            raise UsageError(f"{where} must be a list in square brackets")
        return [check(item, f"{where} (item {n})") for n, item in enumerate(value, start=1)]

    return check_list


def _translated(check: Check) -> Check:
    """Accept one value, or one a language. A language left out borrows from the other."""

    def check_translations(value: object, where: str) -> dict[str, Any]:
        if not isinstance(value, dict) or not value:
            return dict.fromkeys(LANGUAGES, check(value, where))
        given = _record(value, where, dict.fromkeys(LANGUAGES, check))
        return dict.fromkeys(LANGUAGES, next(iter(given.values()))) | given

    return check_translations


def _look_alike(value: object, where: str) -> Record:
    record = _record(value, where, _LOOK_ALIKE)
    if "difference" not in record or not ("name" in record or "label" in record):
        raise UsageError(f"{where} needs a difference, and a name or a label")
    return record


_CROP: dict[str, Check] = {"name": _translated(_text), "synonyms": _list_of(_text)}
_LOOK_ALIKE: dict[str, Check] = {
    "label": _text,
    "name": _translated(_text),
    "difference": _translated(_text),
}
_LABEL: dict[str, Check] = {
    "name": _translated(_text),
    "synonyms": _list_of(_text),
    "pathogen": _translated(_text),
    "eppo_code": _text,
    "signs": _translated(_text),
    "look_alikes": _list_of(_look_alike),
    "actions": _translated(_list_of(_text)),
    "model_written": _flag,
}
