from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import update
from web.helpers import PASSWORD, Person

from leaflens.web import throttle
from leaflens.web.app import create_app
from leaflens.web.storage.tables import Attempt, now


def call(app, path, username="ana", password=PASSWORD, address="192.0.2.1"):
    client = TestClient(app, client=(address, 1234))
    return client.post(f"/api/v1/{path}", json={"username": username, "password": password})


def guess(app, **options):
    return call(app, "tokens", password="a wrong guess", **options).status_code


@pytest.mark.real_password_hashing  # Its slowness lets the guesses overlap.
def test_guessing_is_stopped_even_in_parallel_and_across_a_restart(app, api, places, toy_model):
    with ThreadPoolExecutor(8) as pool:
        assert Counter(pool.map(lambda _: guess(app), range(16))) == {401: 10, 429: 6}
    refused = call(create_app(places, [toy_model]), "tokens", "ANA")
    assert refused.status_code == 429
    assert 0 < int(refused.headers["retry-after"]) <= 900
    assert Person(app, client=("192.0.2.1", 1)).log_in().status_code == 429


def test_a_guesser_does_not_lock_out_the_owner_and_is_let_in_later(app, api):
    assert [guess(app) for _ in range(11)][-1] == 429
    assert call(app, "tokens", address="192.0.2.2").status_code == 201
    with app.state.site.store.session() as db:
        db.execute(update(Attempt).values(expires_at=now()))
        db.commit()
    assert call(app, "tokens").status_code == 201


def test_guessing_one_name_from_many_addresses_is_stopped(app, monkeypatch):
    monkeypatch.setattr(throttle, "GUESSES_PER_NAME", 3)
    assert [guess(app, address=f"192.0.2.{n}") for n in range(4)] == [401, 401, 401, 429]


def test_guessing_many_names_from_one_ipv6_network_is_stopped(app, monkeypatch):
    monkeypatch.setattr(throttle, "GUESSES_PER_ADDRESS", 3)
    tries = [guess(app, username=f"user{n}", address=f"2001:db8::{n}") for n in range(4)]
    assert tries == [401, 401, 401, 429]


def test_good_log_ins_are_not_counted(app, api):
    assert {call(app, "tokens").status_code for _ in range(12)} == {201}


def test_a_class_can_register_from_one_address_but_a_flood_cannot(app):
    for pupil in (f"pupil{n}" for n in range(30)):
        assert call(app, "accounts", pupil).status_code == 201
        assert guess(app, username=pupil) == 401
    assert call(app, "tokens", "pupil0").status_code == 201
    flood = [call(app, "accounts", f"bot{n}", "short").status_code for n in range(31)]
    assert flood[-2:] == [422, 429]
