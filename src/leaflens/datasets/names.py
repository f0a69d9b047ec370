"""What the names that people give to classes, splits and folders mean."""

import re
import unicodedata
from collections.abc import Iterable

from leaflens.datasets.photos import Part

_PART_WORDS: dict[Part, str] = {
    "train": "train|training|训练",
    "validation": "val|valid|validate|validation|验证",
    "test": "test|testing|测试",
}
_PHOTO_WORDS = "images?|imgs?|photos?|pictures?|jpegimages|data|dataset|图片|图像|照片"


def tidy(text: str) -> str:
    """One Unicode form (macOS uses another than the rest), and single spaces."""
    # Fixed-width exports pad with NUL.
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())


def name_key(text: str) -> str:
    """Equal for two spellings of one name, full-width letters too."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def part_named(name: str) -> Part | None:
    """The part of a split that a name such as `Valid` or `test_set` stands for."""
    for part, words in _PART_WORDS.items():
        if re.fullmatch(f"({words})[ _-]?(set|集|{_PHOTO_WORDS})?", name_key(name)):
            return part
    return None


def is_generic(name: str) -> bool:
    """Whether a folder's name, such as `images`, says nothing about a class."""
    return bool(re.fullmatch(_PHOTO_WORDS, name_key(name)))


def exported_scan(file_name: str) -> str | None:
    """The scan that the web app exported a photo from. A scan's photos show one plant."""
    match = re.fullmatch(r"scan-([0-9a-f]{32})-\d\.jpg", file_name)
    return match[1] if match else None


def is_column(heading: str, words: str) -> bool:
    """Whether a heading such as `Plant ID` is one of the words, alone or with a usual ending."""
    squeezed = re.sub(r"[\W_]", "", name_key(heading))
    return bool(re.fullmatch(f"({words})(id|name|no|number|名|名称|编号)?", squeezed))


def is_file_column(heading: str) -> bool:
    photo = "image|img|photo|picture|图片|图像|照片"
    return is_column(heading, f"({photo})s?|({photo})?(files?|文件|(file)?path|路径)|id|name")


def some_of(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    ordered = sorted(names)
    rest = f" and {len(ordered) - most} more" if len(ordered) > most else ""
    return ", ".join(ordered[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
