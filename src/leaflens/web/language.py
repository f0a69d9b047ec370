"""Choose a language, and translate into it from the gettext catalogs in `locale`."""

import gettext
import io
import re
from functools import cache
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from starlette.requests import Request

from leaflens.catalog import LANGUAGES

LANGUAGE_COOKIE = "leaflens_language"
SOURCE_LANGUAGE = "en"
# Language -> its BCP 47 tag and its name for itself.
TAGS = {"en": "en", "zh": "zh-Hans"}
OWN_NAMES = {"en": "English", "zh": "中文"}

_PREFERENCE = re.compile(r"\s*([a-z]+)[\w-]*\s*(?:;\s*q=([01](?:\.\d*)?))?\s*")


def N_(message: str) -> str:
    """Mark a message for the catalogs. It is translated when it is shown."""
    return message


@cache
def translations(language: str) -> gettext.NullTranslations:
    """Compiled in memory, so that there is no .mo file to go stale."""
    if language == SOURCE_LANGUAGE:
        return gettext.NullTranslations()
    compiled = io.BytesIO()
    with (Path(__file__).with_name("locale") / f"{language}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def choose_language(request: Request) -> str:
    """The one picked with the switch, or else the browser's favourite among ours."""
    if (picked := request.cookies.get(LANGUAGE_COOKIE, "")) in LANGUAGES:
        return picked
    wishes = map(
        _PREFERENCE.fullmatch, request.headers.get("accept-language", "").lower().split(",")
    )
    weighted = [(wish[1], float(wish[2] or 1)) for wish in wishes if wish and wish[1] in LANGUAGES]
    language, weight = max(weighted, key=lambda pair: pair[1], default=(SOURCE_LANGUAGE, 0))
    return language if weight else SOURCE_LANGUAGE
