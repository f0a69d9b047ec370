import json
import re
from datetime import timedelta

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import func, select, update
from web.helpers import PASSWORD, Person, Program, stored_photos, text_of
from web.services import on_sqlite_only

from leaflens.web import credentials
from leaflens.web.storage.tables import Base, Credential, now


def create(app, username, password=PASSWORD):
    body = json.dumps({"username": username, "password": password})
    headers = {"Content-Type": "application/json"}
    return TestClient(app).post("/api/v1/accounts", content=body, headers=headers)


def test_a_chinese_name_can_register_log_out_and_log_in(app):
    person = Person(app).register("王小明")
    assert "王小明" in person.get("/account").text
    person.submit("/account/logout")
    assert not person.is_logged_in
    person.log_in("王小明")
    assert person.is_logged_in


def test_names_that_differ_in_case_or_width_are_one_name(app):
    assert [create(app, name).status_code for name in ("Ana", " ana", "ＡＮＡ")] == [201, 409, 409]


@pytest.mark.parametrize(
    "name", ["", "...", "a\u202eb", "<b>", "a\0", "\ud800", "x" * 65], ids=ascii
)
def test_a_name_that_could_mislead_is_refused(app, name):
    assert create(app, name).json()["error"]["code"] == "invalid_username"


def test_a_short_password_is_refused_and_the_form_keeps_the_name(app):
    response = Person(app).submit("/register", username="ana", password="short")
    assert response.status_code == 422
    assert 'value="ana"' in response.text


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(api):
    answers = [
        api.post("/tokens", json={"username": name, "password": "wrong password"})
        for name in ("ana", "nobody")
    ]
    assert [answer.status_code for answer in answers] == [401, 401]
    assert answers[0].json() == answers[1].json()


@on_sqlite_only
@pytest.mark.real_password_hashing
def test_no_password_token_or_session_is_stored_in_the_clear(api, person, data_dir):
    stored = b"".join(path.read_bytes() for path in data_dir.glob("leaflens.db*"))
    assert b"$argon2id$v=19$m=19456,t=2,p=1$" in stored
    for secret in (PASSWORD, api.token, person.cookies["leaflens_session"]):
        assert secret.encode() not in stored


def test_a_copied_cookie_dies_with_the_log_out(app, person):
    thief = Person(app, cookies=dict(person.cookies))
    assert thief.is_logged_in
    person.submit("/account/logout")
    assert not thief.is_logged_in


def test_logging_in_replaces_the_visitors_cookie(app, person):
    visitor = Person(app)
    visitor.get("/")
    planted = Person(app, cookies=dict(visitor.cookies))
    visitor.log_in("bo")
    assert visitor.is_logged_in
    assert not planted.is_logged_in


def test_an_idle_session_ends(app, person):
    with app.state.site.store.session() as db:
        db.execute(update(Credential).values(expires_at=now() - timedelta(seconds=1)))
        db.commit()
    assert not person.is_logged_in


@pytest.mark.parametrize(
    ("action", "token_status"), [("/account/password", 401), ("/account/logout-others", 200)]
)
def test_other_devices_can_be_logged_out(app, api, action, token_status):
    here, there = Person(app), Person(app)
    here.log_in(), there.log_in()
    here.submit(action, current=PASSWORD, new="a new password")
    assert (here.is_logged_in, there.is_logged_in) == (True, False)
    assert api.get("/scans").status_code == token_status


def test_changing_the_password_takes_the_current_one(app, person):
    refused = person.submit("/account/password", current="a guess", new="a new password")
    assert "not your current password" in refused.text
    person.submit("/account/password", current=PASSWORD, new="a new password")
    assert Person(app).log_in("bo").status_code == 401
    assert Person(app).log_in("bo", "a new password").status_code == 200


def test_a_token_made_on_the_page_is_shown_once_and_can_be_revoked(app, person):
    page = person.submit("/account/tokens", name="<my> script")
    token = re.search(r"leaflens_[\w-]+", page.text)[0]
    client = TestClient(app, headers={"Authorization": f"Bearer {token}"})
    [listed] = client.get("/api/v1/tokens").json()
    assert listed["name"] == "<my> script"
    assert token not in person.get("/account").text
    person.submit(f"/account/tokens/{listed['id']}/revoke")
    assert client.get("/api/v1/scans").status_code == 401


def test_a_token_can_be_revoked_by_its_owner_alone(app, api):
    [token] = api.get("/tokens").json()
    assert Program(app, "eve").delete(f"/tokens/{token['id']}").status_code == 404
    assert api.delete(f"/tokens/{token['id']}").status_code == 204
    assert api.get("/tokens").status_code == 401


def test_the_least_recently_used_token_makes_room_for_a_new_one(app, api, monkeypatch):
    monkeypatch.setattr(credentials, "MAX_PER_ACCOUNT", 2)
    login = {"username": "ana", "password": PASSWORD}
    api.post("/tokens", json=login | {"name": "idle"})
    api.get("/scans")
    api.post("/tokens", json=login | {"name": "new"})
    assert [token["name"] for token in api.get("/tokens").json()] == ["new", ""]


def test_deleting_an_account_removes_all_its_data(app, person, data_dir):
    person.diagnose()
    assert person.submit("/account/delete", password="a guess").status_code == 403
    assert stored_photos(data_dir)
    assert "are deleted" in text_of(person.submit("/account/delete", password=PASSWORD))
    assert stored_photos(data_dir) == []
    with app.state.site.store.session() as db:
        for table in ("users", "credentials", "scans", "photos", "outcomes", "loose_folders"):
            assert db.scalar(select(func.count()).select_from(Base.metadata.tables[table])) == 0


def test_deleting_an_account_spares_the_others(api, person):
    scan = api.scan()
    person.submit("/account/delete", password=PASSWORD)
    assert api.get(f"/scans/{scan['id']}/photos/1").status_code == 200
