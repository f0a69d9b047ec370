import csv
import io
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leaflens.datasets.find import find_dataset
from leaflens.datasets.table import parse_table
from leaflens.errors import DataError


@pytest.fixture
def read(tmp_path):
    def read(text, files=("a.jpg", "b.jpg"), name="labels.csv"):
        for file in files:
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).touch()
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return find_dataset([tmp_path / name])

    return read


def labels(dataset):
    return {Path(photo.name).stem: photo.label for photo in dataset.photos}


@pytest.mark.parametrize(
    "text",
    [
        "file,label\na.jpg,rust\nb.jpg,scab\n",
        "\ufeffFile Name;Class\r\na.jpg;rust\r\n;\r\n\r\nb.jpg;scab",
        "sep=;\nOrchard survey, 2025;;\n\nDisease;Image;\nrust;A.JPG;\n scab ; b.jpg ;\n",
        'image_id\tlabel\tvariety\ra\t"rust"\tGala\rb\tscab\tFuji\r',
        "id,filename,finding\n1,./a.jpg,rust\n2,b.jpg,scab\n",
        "文件名,类别\na.jpg,rust\n文件名,类别\nb.jpg,scab\n",
        "a.jpg,rust\nb.jpg,scab\n",
        "image_id,healthy,rust,scab\na,0,1,0\nb,0,0,1\n",
        "image_id,rust,scab\na,1.0e+00,0.0\nb,0,１\n",
        "photo;rust;scab;remark\na;TRUE;FALSE;torn\nb;;x;\n",
        "path,label\nC:\\Users\\Li\\a.jpg,rust\n/kaggle/input/b.jpg,scab\n",
    ],
)
@pytest.mark.parametrize("folder", ["", "images/"])
def test_tables_are_read_as_people_save_them(read, text, folder):
    if "C:" in text:
        text = text.replace("a.jpg", f"{folder}a.jpg").replace("b.jpg", f"{folder}b.jpg")
    dataset = read(text, [f"{folder}a.jpg", f"{folder}b.jpg"])
    assert labels(dataset) == {"a": "rust", "b": "scab"}
    assert dataset.skipped == []


def test_groups_and_splits_come_from_their_columns(read):
    photos = read("file,label,Plot ID,split\na.jpg,rust,P1,Valid\nb.jpg,scab,,\n").photos
    assert [(photo.group, photo.part) for photo in photos] == [("P1", "validation"), (None, None)]


def test_a_name_in_several_folders_goes_by_split_or_class(read):
    files = ["train_images/1.jpg", "test_images/1.jpg", "rust/2.jpg", "scab/2.jpg"]
    dataset = read("id,label\n1,rust\n2,scab\n", files, "train.csv")
    assert [Path(p.name).parent.name for p in dataset.photos] == ["train_images", "scab"]


def test_a_missing_photo_is_not_swapped_for_a_namesake(read):
    dataset = read("file,label\na.jpg,x\nb.jpg,x\nc.jpg,x\n", ["a.jpg", "b.jpg", "old/c.jpg"])
    assert [file.name for file in dataset.skipped] == ["c.jpg"]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("gone.jpg,rust", "No such photo"),
        ("c.jpg,", "no label"),
        (",rust", "names no file"),
        ("c.jpg,rust scab", "several labels"),
        ("c.jpg,scab; rust", "several labels"),
        ("c.jpg,rust\nc.jpg,scab", "several labels"),
        ("d,rust", "could be any of"),
    ],
)
def test_a_row_that_cannot_be_used_is_named(read, row, reason):
    files = ["a.jpg", "b.jpg", "c.jpg", "d.jpg", "d.png"]
    dataset = read(f"file,label\na.jpg,rust\nb.jpg,scab\n{row}\n", files)
    assert labels(dataset) == {"a": "rust", "b": "scab"}
    [skipped] = dataset.skipped
    assert reason in skipped.reason


def test_a_label_with_spaces_is_one_label(read):
    assert labels(read("file,label\na.jpg,rust\nb.jpg,leaf rust\n"))["b"] == "leaf rust"


def test_one_hot_rows_need_exactly_one_tick(read):
    dataset = read("file,rust,scab\na,1,1\nb,0,0\nc,0,1\n", ["a.jpg", "b.jpg", "c.jpg"])
    assert labels(dataset) == {"c": "scab"}
    assert len(dataset.skipped) == 2


def test_photos_without_a_row_are_counted(read):
    assert "no row for 1 photo" in read("file,label\na.jpg,rust\n").notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,label\na.jpg,锈病\n".encode("gbk"), "CSV UTF-8"),
        ("file,label\na.jpg,rust\n".encode("utf-16"), "CSV UTF-8"),
        ("", "no header"),
        ("what,which\na.jpg,rust\n", "no header"),
        ("file,label\n", "no rows"),
        ("file,disease,variety\na.jpg,rust,Gala\n", "disease, variety"),
        ("file,label,plant,plot\na.jpg,rust,1,2\n", "plant, plot"),
        ("file,photo,label\na.jpg,b.jpg,rust\n", "different photos"),
        ("file,label\na.jpg,rust, mild\n", "line 2, has more cells"),
        ('file,label\na.jpg,"rust\nb.jpg,scab\n', "line 2, has a misplaced quote"),
        ("file,label,split\na.jpg,rust,spare\n", "line 2.*spare"),
        ("file,rust,scab\na,1,0\nb,0,1\nb,0,l\n", "line 4.*scab"),
        ("file,label\nc.jpg,rust\n", "No such photo"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(DataError, match=cause):
        read(text)


def test_a_kaggle_download_is_read_whole_or_zipped(read, tmp_path, tmp_path_factory):
    files = ["images/a.jpg", "images/b.jpg", "test.csv", "sample_submission.csv"]
    read("image_id,rust,scab\na,1,0\nb,0,1\n", files, "train.csv")
    zipped = shutil.make_archive(tmp_path_factory.mktemp("zip") / "download", "zip", tmp_path)
    for source in (tmp_path, zipped):
        assert labels(find_dataset([source])) == {"a": "rust", "b": "scab"}


cells = st.text(st.sampled_from("ab锈é ,;|\t\"'"), min_size=1).map(str.strip).filter(bool)


@given(
    rows=st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1),
    delimiter=st.sampled_from(",;\t|"),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_written_table_reads_back(rows, delimiter, newline, quoting, encoding):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=newline, quoting=quoting)
    writer.writerows([["Survey"], [], ["file", "label"], *rows])
    assert list(parse_table("t", text.getvalue().encode(encoding)).rows.values()) == rows


@given(st.text('ab.jpg,;"\n\r\0 ').map(lambda text: f"file,label\n{text}".encode()) | st.binary())
def test_any_bytes_give_a_table_or_a_clear_error(content):
    try:
        table = parse_table("labels.csv", content)
    except DataError as error:
        assert str(error).startswith("labels.csv")
    else:
        assert {len(row) for row in table.rows.values()} == {len(table.header)}


def test_a_label_padded_with_nul_is_the_same_class(tmp_path):
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).touch()
    (tmp_path / "labels.csv").write_text("file,label\na.jpg,rust\0\0\nb.jpg,rust\n")
    assert {photo.label for photo in find_dataset(tmp_path / "labels.csv").photos} == {"rust"}
