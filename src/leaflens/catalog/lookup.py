"""Look up names and advice in the built-in catalog, overlaid by a model's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from leaflens.catalog.labels import is_healthy, match_key, spaced, split_label
from leaflens.catalog.reader import LANGUAGES, Record, Records, read_records
from leaflens.errors import UsageError

_NOTICE = {
    "en": "This advice was written by an AI model and has not been checked by an expert. "
    "Ask your local extension service about any chemical control.",
    "zh": "以上内容由人工智能模型撰写，未经专家审核。如需用药，请咨询当地农技推广或植保部门。",
}
_HEALTHY = {"en": "Healthy {crop} leaf", "zh": "{crop}健康叶片"}


@dataclass(frozen=True)
class LookAlike:
    name: str
    difference: str
    label: str | None = None


@dataclass(frozen=True)
class Entry:
    """What the catalog says about one label, in one language."""

    label: str
    name: str
    pathogen: str | None
    eppo_code: str | None
    signs: str
    look_alikes: list[LookAlike]
    actions: list[str]
    model_written: bool


class Catalog:
    def __init__(self, own_file: Path | None = None) -> None:
        built_in = _built_in()
        self._crops, self._labels = dict(built_in.crops), dict(built_in.labels)
        if own_file is not None:
            own = read_records(Path(own_file))
            for key, record in own.crops.items():
                self._crops[key] = self._crops.get(key, {}) | record
            for key, record in own.labels.items():
                self._labels[key] = _overlay(self._labels.get(key, {}), record)

    def name(self, label: str, language: str = "en") -> str:
        """The label's common name, or else a readable form of the label."""
        _check_language(language)
        if name := _text(self._labels.get(match_key(label), {}), "name", language):
            return name
        crop, condition = split_label(label)
        if crop is None:
            return label
        crop_name, condition = self.crop_name(crop, language), spaced(condition)
        if is_healthy(label):
            return _HEALTHY[language].format(crop=crop_name.lower())
        # Chinese puts no space between words.
        gap = "" if _is_chinese(crop_name[-1:]) and _is_chinese(condition[:1]) else " "
        return crop_name + gap + condition

    def crop_name(self, crop: str, language: str = "en") -> str:
        _check_language(language)
        readable = spaced(crop)
        name = _text(self._crops.get(match_key(crop), {}), "name", language)
        return name or readable[:1].upper() + readable[1:]

    def entry(self, label: str, language: str = "en") -> Entry | None:
        _check_language(language)
        record = self._labels.get(match_key(label))
        if record is None:
            return None
        return Entry(
            label=label,
            name=self.name(label, language),
            pathogen=_text(record, "pathogen", language) or None,
            eppo_code=record.get("eppo_code"),
            signs=_text(record, "signs", language),
            look_alikes=[
                LookAlike(
                    name=_text(other, "name", language) or self.name(other["label"], language),
                    difference=_text(other, "difference", language),
                    label=other.get("label"),
                )
                for other in record.get("look_alikes", [])
            ],
            actions=list(record.get("actions", {}).get(language, [])),
            model_written=record.get("model_written", False),
        )

    def known_as(self, label: str) -> list[str]:
        """The label, its name in each language, and its synonyms."""
        synonyms = self._labels.get(match_key(label), {}).get("synonyms", [])
        return [label, *(self.name(label, language) for language in LANGUAGES), *synonyms]

    def find_crop(self, text: str, crops: Iterable[str]) -> str | None:
        """Which of a model's crops the text means, if any."""
        wanted, crops = match_key(text), list(crops)
        by_key = {match_key(crop): crop for crop in crops}
        if wanted in by_key:
            return text if text in crops else by_key[wanted]
        # The model's own word may be a synonym too: "maize" must find a model's "Corn".
        for key, record in self._crops.items():
            names = [key, *record.get("name", {}).values(), *record.get("synonyms", [])]
            keys = [match_key(name) for name in names]
            if wanted in keys and (found := [by_key[k] for k in keys if k in by_key]):
                return found[0]
        return None

    def notice(self, language: str = "en") -> str:
        """What to show beside a model-written entry."""
        _check_language(language)
        return _NOTICE[language]


@cache
def _built_in() -> Records:
    merged = Records(crops={}, labels={})
    for path in sorted(Path(__file__).with_name("data").glob("*.toml")):
        records = read_records(path)
        merged.crops.update(records.crops)
        merged.labels.update(records.labels)
    return merged


def _overlay(built_in: Record, own: Record) -> Record:
    """Replace key by key, so that a local name or local actions keep the rest of an entry."""
    kept = {key: value for key, value in built_in.items() if key not in own}
    if "pathogen" in own:
        kept.pop("eppo_code", None)  # It names the built-in pathogen.
    if kept.keys() & {"signs", "look_alikes", "actions"}:
        return kept | own | {"model_written": True}
    kept.pop("model_written", None)
    return kept | own


def _text(record: Record, key: str, language: str) -> str:
    return str(record[key][language]) if key in record else ""


def _is_chinese(character: str) -> bool:
    return "\u4e00" <= character <= "\u9fff"


def _check_language(language: str) -> None:
    if language not in LANGUAGES:
        raise UsageError(f"Unknown language '{language}'. Choose {' or '.join(LANGUAGES)}.")
