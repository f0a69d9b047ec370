import re
from importlib.resources import files

import pytest

import leaflens
from leaflens.catalog import LANGUAGES, Catalog, is_healthy, split_label
from leaflens.catalog.reader import read_records
from leaflens.catalog.search import find_label

LABELS = [
    record["id"]
    for path in (files("leaflens.catalog") / "data").iterdir()
    for record in read_records(path).labels.values()
]


def assert_full_entry(label, language):
    catalog = Catalog()
    entry = catalog.entry(label, language)
    assert entry is not None, label
    assert entry.look_alikes and entry.actions and entry.model_written, label
    assert (entry.pathogen is None) == is_healthy(label), label
    texts = [catalog.crop_name(split_label(label)[0], language), entry.name, entry.signs]
    texts += entry.actions + ([entry.pathogen] if entry.pathogen else [])
    texts += [text for other in entry.look_alikes for text in (other.name, other.difference)]
    # A missing translation would otherwise hide behind the other language's text.
    for text in texts:
        assert text and bool(re.search("[\u4e00-\u9fff]", text)) == (language == "zh"), label


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_label_of_the_shipped_model_has_a_full_entry(language):
    for label in leaflens.load().labels:
        assert_full_entry(label, language)


def test_look_alikes_point_to_other_classes_of_the_same_crop():
    catalog = Catalog()
    for label in LABELS:
        for other in catalog.entry(label).look_alikes:
            if other.label:
                assert other.label in LABELS and other.label != label
                assert split_label(other.label)[0] == split_label(label)[0]


def test_every_name_and_synonym_leads_to_its_own_class():
    catalog = Catalog()
    for label in LABELS:
        assert {find_label(catalog, name, LABELS) for name in catalog.known_as(label)} == {label}


def test_citrus_greening_says_first_to_report_it():
    assert "notifiable" in Catalog().entry("orange___citrus_greening").actions[0]
    assert "检疫" in Catalog().entry("orange___citrus_greening", "zh").actions[0]
