"""One Jinja environment for each language."""

from datetime import date, datetime
from functools import cache

from babel import dates, numbers
from jinja2 import Environment, PackageLoader, StrictUndefined

from leaflens.web import accounts, diagnosis, passwords, pictures, text
from leaflens.web.language import OWN_NAMES, TAGS, translations
from leaflens.web.pages.assets import asset_url
from leaflens.web.scans import NOT_LISTED
from leaflens.web.wording import STATUS_WORDS, kind_of


@cache
def templates(language: str) -> Environment:
    environment = Environment(
        loader=PackageLoader("leaflens.web"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.install_gettext_translations(translations(language), newstyle=True)  # type: ignore[attr-defined]

    def day(value: date) -> str:
        return dates.format_date(value, "medium", language)

    def moment(value: datetime) -> str:
        return f"{day(value)} {value:%H:%M}"

    environment.filters.update(
        day=day,
        moment=moment,
        short_day=lambda value: dates.format_skeleton("MMMd", value, locale=language),
        number=lambda value: numbers.format_decimal(value, locale=language),
        probability=_probability,
        percent=_percent,
        kind=kind_of,
    )
    environment.globals.update(
        language=language,
        language_tags=TAGS,
        language_names=OWN_NAMES,
        asset=asset_url,
        statuses=list(STATUS_WORDS),
        NOT_LISTED=NOT_LISTED,
        limits={
            "photos": diagnosis.MAX_PHOTOS,
            "side": pictures.LONGEST_SIDE,
            "line": text.MAX_LINE,
            "note": text.MAX_NOTE,
            "username": accounts.MAX_USERNAME,
            "password": passwords.MIN_PASSWORD,
        },
    )
    return environment


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def _probability(value: float) -> str:
    """Rounding must not turn a likely answer into a certain one."""
    return ">99%" if value > 0.99 else "<1%" if value < 0.01 else _percent(value)
