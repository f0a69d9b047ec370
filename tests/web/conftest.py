import pytest
import uvicorn
from argon2 import PasswordHasher, profiles
from synthetic import write_leaves
from web.helpers import TINY_MODEL, Person, Program, running
from web.services import *  # noqa: F403

import leaflens
from leaflens.web.app import create_app


@pytest.fixture(autouse=True)
def password_hashing(monkeypatch, request):
    """Hundreds of tests log in, and a real hash is slow on purpose."""
    if not request.node.get_closest_marker("real_password_hashing"):
        cheap = PasswordHasher.from_parameters(profiles.CHEAPEST)
        monkeypatch.setattr("leaflens.web.passwords._hasher", cheap)


@pytest.fixture
def app(places, toy_model):
    return create_app(places, [toy_model])


@pytest.fixture(scope="session")
def tiny_model():
    """For tests that need many scans, and no good answers."""
    return leaflens.load(TINY_MODEL)


@pytest.fixture
def api(app):
    return Program(app)


@pytest.fixture
def person(app):
    return Person(app).register("bo")


@pytest.fixture
def server_url(app):
    with running(uvicorn.Config(app, log_level="warning")) as port:
        yield f"http://127.0.0.1:{port}"


@pytest.fixture(scope="session")
def cultivar_model(tmp_path_factory, on_mobile_backbone):
    """Plain classes, with no crop, and a catalog of its own."""
    folder = tmp_path_factory.mktemp("cultivars")
    photos = write_leaves(folder / "photos", ["apple___healthy", "maize___healthy"])
    (photos / "apple___healthy").rename(photos / "红星")
    (photos / "maize___healthy").rename(photos / "Gala")
    with on_mobile_backbone():
        leaflens.train(photos, out=folder / "cultivars")
    own_entry = '[labels."红星"]\nsigns = "Broad, with a blunt tip."\n'
    (folder / "cultivars" / "catalog.toml").write_text(own_entry, encoding="utf-8")
    return leaflens.load(folder / "cultivars")


@pytest.fixture
def two_model_app(places, toy_model, cultivar_model):
    return create_app(places, [toy_model, cultivar_model])
