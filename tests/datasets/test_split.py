import json
import random
import shutil
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from leaflens.datasets.find import find_dataset
from leaflens.datasets.photos import Dataset, LabelledPhoto
from leaflens.datasets.split import split_dataset
from leaflens.errors import DataError, UsageError


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for number in range(120):
        noise = random.Random(number).randbytes(8 * 8 * 3)
        Image.frombytes("RGB", (8, 8), noise).save(folder / f"{number}.png")
    return folder


def dataset_of(pictures, rows):
    """Each row is a picture's number, a label, and then optionally a part, group and source."""

    def photo(name, number, label, part=None, group=None, source="photos"):
        return LabelledPhoto(name, label, source, part, group, pictures / f"{number}.png")

    return Dataset([photo(f"photo {index}", *row) for index, row in enumerate(rows)], [], [])


def sides(split):
    parts = ("train", "validation", "test")
    return {photo.name: part for part in parts for photo in getattr(split, part)}


def test_each_class_of_each_source_gives_its_share(pictures):
    rows = [(n, "ab"[n % 2], None, None, "first" if n < 80 else "second") for n in range(120)]
    split = split_dataset(dataset_of(pictures, rows), validation_share=0.1, test_share=0.25)
    counts = Counter((photo.source, photo.label) for photo in split.test)
    assert counts == {
        ("first", "a"): 10,
        ("first", "b"): 10,
        ("second", "a"): 5,
        ("second", "b"): 5,
    }
    assert len(split.validation) == 12


def test_the_seed_decides_and_the_folder_does_not(toy_photos, tmp_path):
    def test_files(folder, seed):
        split = split_dataset(find_dataset([folder]), seed=seed)
        return [Path(photo.name).relative_to(folder) for photo in split.test]

    moved = shutil.copytree(toy_photos, tmp_path / "moved")
    assert test_files(toy_photos, 0) == test_files(moved, 0) != test_files(moved, 1)


def test_only_the_missing_part_is_cut(pictures):
    rows = [(n, "a", "test" if n < 3 else "train") for n in range(23)]
    split = split_dataset(dataset_of(pictures, rows))
    assert (len(split.train), len(split.validation), len(split.test)) == (17, 3, 3)


def test_a_share_of_zero_cuts_nothing(pictures):
    dataset = dataset_of(pictures, [(n, "a") for n in range(20)])
    assert len(split_dataset(dataset, validation_share=0, test_share=0).train) == 20


def test_training_copies_of_a_test_photo_are_dropped_and_named(pictures):
    rows = [(0, "a", "test"), (0, "b", "train"), (0, "a", "validation"), (1, "a"), (2, "b")]
    split = split_dataset(dataset_of(pictures, rows))
    assert [photo.name for photo in split.dropped] == ["photo 1", "photo 2"]
    assert split.dropped[0].reason == "It is a copy of the test photo photo 0."
    assert any("Labels conflict" in note for note in split.notes)
    assert json.loads(json.dumps(split.to_dict()))["test"][0]["name"] == "photo 0"


def test_one_of_a_few_large_plots_is_held_out_for_each_part(pictures):
    rows = [(n, "ab"[n % 2], None, f"plot {n // 20}") for n in range(60)]
    assert set(Counter(sides(split_dataset(dataset_of(pictures, rows))).values()).values()) == {20}


def test_tiny_and_untrainable_classes_are_named(pictures):
    rows = [(n, "big", "train") for n in range(20)] + [(20, "rare", "train"), (21, "new", "test")]
    notes = " ".join(split_dataset(dataset_of(pictures, rows)).notes)
    assert "rare (1)" in notes
    assert "cannot be learnt: new." in notes


def test_unreadable_photos_are_skipped(pictures):
    split = split_dataset(dataset_of(pictures, [(0, "a"), ("missing", "a")]))
    assert [photo.name for photo in split.skipped] == ["photo 1"]
    with pytest.raises(DataError, match="None of the photos"):
        split_dataset(dataset_of(pictures, [("missing", "a")]))


@pytest.mark.parametrize("share", [-0.1, 0.85, float("nan")])
def test_impossible_shares_are_refused(pictures, share):
    with pytest.raises(UsageError, match="shares"):
        split_dataset(dataset_of(pictures, [(0, "a")]), test_share=share)


any_rows = st.lists(
    st.tuples(
        st.integers(0, 119),
        st.sampled_from("abc"),
        st.sampled_from([None] * 5 + ["train", "validation", "test"]),
        st.sampled_from([None] * 6 + ["p", "q", "r"]),
        st.sampled_from(["first", "second"]),
    ),
    min_size=8,
    max_size=50,
)


@given(rows=any_rows, seed=st.integers(), share=st.floats(0, 0.49))
def test_nothing_leaks_and_nothing_is_lost(pictures, rows, seed, share):
    dataset = dataset_of(pictures, rows)
    split = split_dataset(dataset, seed=seed, validation_share=share, test_share=share)
    listed = [*split.train, *split.validation, *split.test, *split.dropped]
    assert sorted(photo.name for photo in listed) == sorted(p.name for p in dataset.photos)
    side_of, seen = sides(split), defaultdict(set)
    for photo in split.train + split.validation + split.test:
        assert photo.part in (None, "train", side_of[photo.name])
        for tie in filter(None, [photo.location, photo.group]):
            seen[tie].add((side_of[photo.name], split.family[photo.name]))
    assert all(len(places) == 1 for places in seen.values())
    trainable = {photo.label for photo in dataset.photos if photo.part in (None, "train")}
    assert {photo.label for photo in split.train} == trainable


@given(rows=any_rows, order=st.randoms())
def test_the_order_of_listing_changes_nothing(pictures, rows, order):
    dataset = dataset_of(pictures, rows)
    shuffled = replace(dataset, photos=order.sample(dataset.photos, len(rows)))
    assert sides(split_dataset(dataset)) == sides(split_dataset(shuffled))
