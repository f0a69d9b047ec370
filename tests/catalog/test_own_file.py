import re
from pathlib import Path

import pytest

from leaflens.catalog import Catalog, LookAlike
from leaflens.errors import UsageError


@pytest.fixture
def own(tmp_path):
    def load(text, encoding="utf-8"):
        path = tmp_path / "catalog.toml"
        path.write_text(text, encoding=encoding)
        return Catalog(path)

    return load


def test_entry_in_one_language_serves_the_other(own):
    catalog = own('[labels."红星"]\nsigns.zh = "叶片厚"\nactions = ["疏果"]')
    entry = catalog.entry("红星", "en")
    assert (entry.name, entry.signs, entry.actions) == ("红星", "叶片厚", ["疏果"])
    assert not entry.model_written


def test_file_saved_by_notepad_is_read(own):
    assert own('[labels.ak]\nname = "白"', "utf-8-sig").name("Ak") == "白"


def test_own_keys_replace_built_in_ones_and_keep_the_rest(own):
    entry = own('[labels.Apple___Scab]\nactions = ["Call us."]').entry("apple___scab")
    assert entry.actions == ["Call us."]
    assert entry.signs == Catalog().entry("apple___scab").signs
    assert entry.model_written
    assert Catalog().entry("apple___scab").actions != ["Call us."]


def test_fully_rewritten_entry_is_not_called_model_written(own):
    catalog = own('[labels.apple___scab]\nsigns = "Spots."\nactions = []\nlook_alikes = []')
    assert not catalog.entry("apple___scab").model_written


def test_another_pathogen_does_not_inherit_the_eppo_code(own):
    catalog = own('[labels.apple___scab]\npathogen = "Venturia asperata"')
    assert catalog.entry("apple___scab").eppo_code is None


def test_example_in_the_manual_works(own):
    manual = (Path(__file__).parents[2] / "docs" / "advice.md").read_text(encoding="utf-8")
    catalog = own(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1])
    assert catalog.find_crop("paddy", ["rice"]) == "rice"
    assert catalog.entry("rice___blast", "zh").look_alikes == [
        LookAlike("水稻胡麻斑病", "病斑椭圆形，两头不尖。", "rice___brown_spot")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[Ak]\nname = "x"', "the top level has the unknown key 'Ak'"),
        ('[labels.Ak]\nsings = "x"', "labels.Ak has the unknown key 'sings'"),
        ('[labels.Ak]\nname.fr = "x"', "labels.Ak.name has the unknown key 'fr'"),
        ('[labels]\nAk = "x"', "labels.Ak must be a table"),
        ("[labels.Ak]\nname = 3", "labels.Ak.name must be a text"),
        ("[labels.Ak]\nname = {}", "labels.Ak.name must be a text"),
        ('[labels.Ak]\nname = " "', "labels.Ak.name is empty"),
        ('[labels.Ak]\nactions = "x"', "labels.Ak.actions must be a list"),
        ('[labels.Ak]\nactions.en = ["x", 2]', "labels.Ak.actions.en (item 2) must be a text"),
        ('[labels.Ak]\nmodel_written = "no"', "must be true or false"),
        ('[labels.Ak]\nlook_alikes = [{name = "x"}]', "(item 1) needs a difference"),
        ("[labels.Ak]\n[labels.ak]", "labels.ak repeats labels.Ak"),
        ("[labels.红星]", "line 1"),
    ],
)
def test_bad_file_is_refused_with_the_place_and_cause(own, text, cause):
    with pytest.raises(UsageError, match=r"catalog\.toml.*" + re.escape(cause)):
        own(text)


def test_other_encoding_is_refused_with_the_fix(own):
    with pytest.raises(UsageError, match="Save it as UTF-8"):
        own('[labels."红星"]', "gbk")


def test_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"Cannot read .*absent\.toml"):
        Catalog(tmp_path / "absent.toml")
