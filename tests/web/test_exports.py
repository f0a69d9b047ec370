import csv
import io
import json
import zipfile

import pytest
from web.helpers import Program, backdate, leaf

import leaflens
from leaflens.web import scans
from leaflens.web.storage.tables import Scan


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def test_the_spreadsheet_opens_in_excel_with_formulas_as_text(app):
    api = Program(app, time_zone="Asia/Shanghai")
    scan = api.scan(plot="东园", note='=HYPERLINK("x"),\nsecond line')
    backdate(app, scan, "2026-05-01T16:30Z")
    api.correct(scan, "apple___scab")
    response = api.get("/exports/scans.csv", headers={"Accept-Language": "zh-CN"})
    [row] = rows_of(response)
    assert response.content.startswith(b"\xef\xbb\xbf")
    assert (row["时间"], row["地块"]) == ("2026-05-02 00:30:00", "东园")
    assert row["备注"] == '\'=HYPERLINK("x"),\nsecond line'
    assert (row["结果"], row["模型首选"]) == ("苹果黑星病", "苹果锈病")


def test_a_long_export_has_each_scan_once_even_when_times_are_equal(app, api):
    with app.state.site.store.session() as db:
        first = db.get(Scan, api.scan(note="x" * 100)["id"])
        values = {column.name: getattr(first, column.name) for column in Scan.__table__.columns}
        db.add_all(Scan(**values | {"id": f"{n:032}"}) for n in range(1100))
        db.commit()
    ids = [row["Scan"] for row in rows_of(api.get("/exports/scans.csv"))]
    assert len(ids) == len(set(ids)) == 1101


def test_only_reviewed_photos_are_exported_under_the_users_label(api):
    assert api.get("/exports/training.zip").json()["error"]["code"] == "nothing_reviewed"
    api.scan()
    api.correct(api.scan(), scans.NOT_LISTED)
    confirmed = api.correct(api.scan(leaf(), leaf(seed=1)), "apple___rust")["id"]
    corrected = api.correct(api.scan(), "apple___scab")["id"]
    archive = zipfile.ZipFile(io.BytesIO(api.get("/exports/training.zip").content))
    assert sorted(archive.namelist()) == [
        f"apple___rust/scan-{confirmed}-1.jpg",
        f"apple___rust/scan-{confirmed}-2.jpg",
        f"apple___scab/scan-{corrected}-1.jpg",
    ]


@pytest.mark.usefixtures("mobile_backbone")
def test_the_export_trains_a_model_as_it_is(api, tmp_path):
    labels = ["apple___rust", "maize___healthy"]
    for label in labels:
        for first in (0, 5):
            photos = [leaf(label, seed) for seed in range(first, first + 5)]
            api.correct(api.scan(*photos), label)
    (tmp_path / "training.zip").write_bytes(api.get("/exports/training.zip").content)
    leaflens.train(tmp_path / "training.zip", out=tmp_path / "better")
    assert sorted(leaflens.load(tmp_path / "better").labels) == labels
    split = json.loads((tmp_path / "better/split.json").read_bytes())
    assert len({photo["family"] for photo in split["train"]}) == 4


def test_diseases_and_cultivars_are_not_exported_together(two_model_app):
    api = Program(two_model_app)
    api.correct(api.scan(), "apple___rust")
    scan = api.correct(api.scan(model="cultivars"), "红星")
    assert api.get("/exports/training.zip").json()["error"]["code"] == "several_models"
    archive = zipfile.ZipFile(io.BytesIO(api.get("/exports/training.zip?model=cultivars").content))
    assert archive.namelist() == [f"红星/scan-{scan['id']}-1.jpg"]
