import re
from pathlib import Path
from typing import get_args

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from web.helpers import Person

import leaflens.web
from leaflens.catalog import LANGUAGES
from leaflens.models.result import ReasonCode
from leaflens.web.language import SOURCE_LANGUAGE
from leaflens.web.wording import REASONS

WEB = Path(leaflens.web.__file__).parent


def messages_in_use():
    methods = [("**.py", "python"), ("**.html", "jinja2")]
    return {found[2] for found in extract_from_dir(WEB, methods, {"**.html": {"silent": "false"}})}


@pytest.mark.parametrize("language", [code for code in LANGUAGES if code != SOURCE_LANGUAGE])
def test_every_message_is_translated_and_none_is_left_over(language):
    with (WEB / "locale" / f"{language}.po").open("rb") as file:
        done = {m.id: m.string for m in read_po(file) if m.id and m.string and not m.fuzzy}
    assert set(done) == messages_in_use()
    for source, translation in done.items():
        assert set(re.findall(r"%\S{2,}?s|%", source)) == set(
            re.findall(r"%\S{2,}?s|%", translation)
        )


def test_no_template_has_words_outside_the_catalog():
    for template in (WEB / "templates").rglob("*.html"):
        markup = re.sub(r"{#.*?#}|{%.*?%}|{{.*?}}", "", template.read_text("utf-8"), flags=re.S)
        spoken = re.findall(r'(?:alt|aria-label|placeholder|title)="([^"]*)"', markup)
        words = re.findall(r"[A-Za-z]{2,}", " ".join([re.sub(r"<[^>]*>", " ", markup), *spoken]))
        assert set(words) <= {"Leaflens", "EPPO"}, template.name


def test_every_reason_that_a_model_gives_has_plain_words():
    assert set(get_args(ReasonCode)) - {"unreadable"} <= set(REASONS)


@pytest.mark.parametrize(
    ("header", "tag"),
    [
        ("zh-CN,zh;q=0.9,en;q=0.8", "zh-Hans"),
        ("fr, en;q=0.2, zh-Hans-CN;q=0.5", "zh-Hans"),
        ("en-GB,zh", "en"),
        ("zh;q=0", "en"),
        ("de;q=nonsense,,;", "en"),
    ],
)
def test_the_browser_chooses_the_language(app, header, tag):
    assert f'<html lang="{tag}">' in Person(app).get("/", headers={"Accept-Language": header}).text


def test_the_switch_beats_the_browser_and_stays_on_the_page(person):
    person.headers["Accept-Language"] = "en"
    path = person.diagnose().url.path
    page = person.get("/language/zh", params={"next": path})
    assert page.url.path == path
    assert "<h1>苹果锈病</h1>" in page.text
    assert "用户名或密码不对" in person.log_in(password="a wrong guess").text
