"""Users' text, made fit to store."""

import re
import unicodedata

from leaflens.web.language import N_
from leaflens.web.problems import Problem

MAX_LINE = 100
MAX_NOTE = 2000

# Control characters but tab and newline, and halves of surrogate pairs, which no database takes.
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def storable(text: str) -> str:
    return unicodedata.normalize("NFC", _UNSTORABLE.sub("", text))


def clean_line(text: str) -> str:
    """A short name, such as a plot's."""
    line = " ".join(storable(text).split())
    return _within(line, MAX_LINE, N_("That name is too long. Use at most %(limit)s characters."))


def clean_note(text: str) -> str:
    note = storable(text).strip()
    return _within(note, MAX_NOTE, N_("The note is too long. Use at most %(limit)s characters."))


def _within(text: str, limit: int, message: str) -> str:
    if len(text) > limit:
        raise Problem(422, "text_too_long", message, limit=limit)
    return text
