import pytest

from leaflens.catalog import Catalog, is_healthy, split_label
from leaflens.errors import UsageError


@pytest.mark.parametrize(
    ("label", "parts"),
    [
        ("apple___rust", ("apple", "rust")),
        ("红星", (None, "红星")),
        ("golden_delicious", (None, "golden_delicious")),
        ("___rust", (None, "___rust")),
    ],
)
def test_only_crop_and_condition_labels_split(label, parts):
    assert split_label(label) == parts


def test_healthy_is_the_whole_condition():
    assert all(map(is_healthy, ["apple___healthy", "Apple___Healthy", "healthy", "苹果___健康"]))
    assert not any(map(is_healthy, ["apple___unhealthy", "apple___not_healthy", "红星"]))


@pytest.mark.parametrize(
    ("label", "language", "name"),
    [
        ("apple___rust", "en", "Apple rust"),
        ("apple___rust", "zh", "苹果锈病"),
        ("Tomato___Early blight_", "zh", "番茄早疫病"),
        ("rice___leaf_blast", "en", "Rice leaf blast"),
        ("rice___healthy", "en", "Healthy rice leaf"),
        ("apple___fire_blight", "zh", "苹果 fire blight"),
        ("水稻___稻瘟病", "zh", "水稻稻瘟病"),
        ("红星", "en", "红星"),
        ("Ala_Idris", "zh", "Ala_Idris"),
    ],
)
def test_every_label_has_a_readable_name(label, language, name):
    assert Catalog().name(label, language) == name


def test_entry_keeps_the_label_as_the_model_spells_it():
    assert Catalog().entry("Apple___healthy").label == "Apple___healthy"


def test_unlisted_label_has_no_entry():
    assert Catalog().entry("rice___leaf_blast") is None


def test_changing_an_entry_does_not_change_the_catalog():
    Catalog().entry("apple___rust").actions.clear()
    assert Catalog().entry("apple___rust").actions


@pytest.mark.parametrize(
    ("text", "crops", "found"),
    [
        (" APPLE ", ["apple", "maize"], "apple"),
        ("corn", ["apple", "maize"], "maize"),
        ("玉米", ["apple", "maize"], "maize"),
        ("bell pepper", ["pepper"], "pepper"),
        ("maize", ["Corn_(maize)"], "Corn_(maize)"),
        ("apple", ["苹果"], "苹果"),
        ("zucchini", ["squash", "zucchini"], "zucchini"),
        ("Rice", ["rice"], "rice"),
        ("corn", ["apple"], None),
        ("", ["apple"], None),
    ],
)
def test_crop_is_found_among_the_models_own(text, crops, found):
    assert Catalog().find_crop(text, iter(crops)) == found


def test_unknown_language_names_the_choices():
    with pytest.raises(UsageError, match="en or zh"):
        Catalog().name("apple___rust", "fr")
