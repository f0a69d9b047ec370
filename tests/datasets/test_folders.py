import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from leaflens.datasets import archive
from leaflens.datasets.find import find_dataset
from leaflens.errors import DataError, PhotoError


def make(folder, *names):
    """Finding decodes nothing, so a file can hold just its name."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(name.encode())
    return folder


def make_zip(path, *names, **options):
    with zipfile.ZipFile(path, "w", **options) as file:
        for name in names:
            file.writestr(name, name)
    return path


@pytest.fixture(params=["folder", "zip"])
def source(request, tmp_path):
    if request.param == "zip":
        return lambda *names: make_zip(tmp_path / "photos.ZIP", *names)
    return lambda *names: make(tmp_path / "photos", *names)


def found(*sources):
    return sorted((photo.label, photo.part or "") for photo in find_dataset(sources).photos)


def test_class_folders_give_labels_and_clutter_is_ignored(source):
    clutter = ["rust/.DS_Store", "rust/._a.jpg", "rust/Thumbs.db", "__MACOSX/rust/a.jpg"]
    dataset = find_dataset([source("rust/a.JPG", "红星/a.heic", *clutter)])
    assert [photo.label for photo in dataset.photos] == ["rust", "红星"]
    assert dataset.skipped == dataset.notes == []


@pytest.mark.parametrize(
    "folders",
    [
        ("train", "val", "test"),
        ("Training", "VALID", "Test Set"),
        ("train/train", "validation/images", "test_images"),
        ("训练集", "验证集", "测试集"),
        ("leaves/v2/train", "leaves/v2/valid", "leaves/v2/test"),
    ],
)
def test_ready_made_splits_are_known_by_their_usual_names(source, folders):
    path = source(
        *(f"{folder}/{label}/a.jpg" for folder, label in zip(folders, "abc", strict=True))
    )
    assert found(path) == [("a", "train"), ("b", "validation"), ("c", "test")]


def test_splits_can_lie_inside_the_classes(source):
    path = source("rust/train/a.jpg", "rust/test/b.jpg", "scab/train/c.jpg")
    assert found(path) == [("rust", "test"), ("rust", "train"), ("scab", "train")]


def test_a_wrapper_folder_is_not_a_class(source):
    dataset = find_dataset([source("cover.jpg", "my leaves/rust/a.jpg", "my leaves/scab/a.jpg")])
    assert [photo.label for photo in dataset.photos] == ["rust", "scab"]
    assert [file.name[-9:] for file in dataset.skipped] == ["cover.jpg"]


def test_one_class_is_enough(source):
    assert found(source("rust/a.jpg", "rust/more/b.jpg")) == [("rust", "")] * 2


def test_sub_folders_belong_to_the_class_above(source):
    dataset = find_dataset([source("rust/may/a.jpg", "rust/june/a.jpg", "scab/a.jpg")])
    assert [photo.label for photo in dataset.photos] == ["rust", "rust", "scab"]
    assert "sub-folders" in dataset.notes[0]


@pytest.mark.parametrize("folder", ["test", "test/test", "test/images"])
def test_an_unlabelled_test_folder_is_noted_and_is_no_class(source, folder):
    dataset = find_dataset([source("train/rust/a.jpg", f"{folder}/1.jpg", f"{folder}/2.jpg")])
    assert [photo.label for photo in dataset.photos] == ["rust"]
    assert "its 2 photos cannot be used" in dataset.notes[0]


def test_photos_beside_a_split_are_named(source):
    dataset = find_dataset([source("train/rust/a.jpg", "train/b.jpg", "extra/c.jpg")])
    assert sorted(file.name[-5:] for file in dataset.skipped) == ["b.jpg", "c.jpg"]


def test_a_class_without_photos_is_noted(source):
    notes = find_dataset([source("rust/a.jpg", "scab/a.mp4")]).notes
    assert "no photos are in: scab" in notes[0]
    assert ".mp4 (1)" in notes[1]


def test_an_empty_class_folder_is_noted(tmp_path):
    (make(tmp_path, "rust/a.jpg") / "scab").mkdir()
    assert "no photos are in: scab" in find_dataset([tmp_path]).notes[0]


def test_sources_merge_by_name_whatever_the_case_spaces_or_unicode_form(tmp_path):
    first = make(tmp_path / "a", "mildiou é/1.jpg", "mildiou é/2.jpg")
    second = make_zip(tmp_path / "b.zip", unicodedata.normalize("NFD", "Mildiou  É /1.jpg"))
    assert found(first, second) == [("mildiou é", "")] * 3


def test_train_and_test_given_apart_are_one_split(tmp_path):
    make(tmp_path, "train/rust/a.jpg", "test/rust/a.jpg")
    assert found(tmp_path / "train", tmp_path / "test") == [("rust", "test"), ("rust", "train")]
    assert found(tmp_path / "test") == [("rust", "")]


def test_overlapping_sources_list_each_photo_once(tmp_path):
    make(tmp_path, "train/rust/a.jpg", "test/rust/a.jpg")
    assert found(tmp_path / "test", tmp_path, tmp_path) == [("rust", "test"), ("rust", "train")]


@pytest.mark.parametrize(
    ("files", "given", "cause"),
    [
        ([], "missing", "does not exist"),
        (["a.jpg"], ".", "not in a class folder"),
        (["a.jpg"], "a.jpg", "not a folder, a ZIP file or a CSV file"),
        (["a.zip"], "a.zip", "damaged"),
        (["a.xlsx"], "a.xlsx", "CSV UTF-8"),
        ([], ".", "No labelled photos"),
    ],
)
def test_unusable_data_gets_its_cause(tmp_path, files, given, cause):
    with pytest.raises(DataError, match=cause):
        find_dataset([make(tmp_path, *files) / given])


def test_zip_members_are_read_on_many_threads(tmp_path):
    names = [f"rust\\{number:03}.jpg" for number in range(200)]
    photos = find_dataset([make_zip(tmp_path / "a.zip", *names)]).photos
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda photo: photo.content().decode(), photos)) == names


def test_a_zip_with_names_in_another_encoding_says_what_to_do(tmp_path):
    path = make_zip(tmp_path / "a.zip", "XXXX/a.jpg")
    path.write_bytes(path.read_bytes().replace(b"XXXX", "锈病".encode("gbk")))
    with pytest.raises(DataError, match=r"not UTF-8.*Unpack it"):
        find_dataset([path])


def test_a_zip_from_a_mac_has_utf8_names_without_saying_so(tmp_path):
    path = make_zip(tmp_path / "a.zip", "XXXXXX/a.jpg")
    path.write_bytes(path.read_bytes().replace(b"XXXXXX", "锈病".encode()))
    assert found(path) == [("锈病", "")]


def test_a_damaged_zip_member_is_one_bad_photo(tmp_path):
    path = tmp_path / "a.zip"
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("rust/a.jpg", "sound")
    path.write_bytes(path.read_bytes().replace(b"sound", b"flawd"))
    with pytest.raises(PhotoError, match="CRC"):
        find_dataset([path]).photos[0].content()


def test_a_zip_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES_AT_ANY_EXPANSION", 10_000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("rust/a.jpg", bytes(1_000_000))
    with pytest.raises(DataError, match="100 times its size"):
        find_dataset([tmp_path / "a.zip"])


def test_an_oversized_zip_member_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_FILE_BYTES", 5)
    with pytest.raises(PhotoError, match="too large"):
        find_dataset([make_zip(tmp_path / "a.zip", "rust/a.jpg")]).photos[0].content()


def test_compression_without_a_memory_bound_is_refused(tmp_path):
    with pytest.raises(DataError, match="Deflate"):
        find_dataset([make_zip(tmp_path / "a.zip", "rust/a.jpg", compression=zipfile.ZIP_BZIP2)])
