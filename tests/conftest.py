import os
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from hypothesis import settings
from synthetic import write_leaves

import leaflens
from leaflens.cli.main import main

# Tests run side by side, so a thread that spins while it waits takes another test's core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache_of_the_tests(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("LEAFLENS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        monkeypatch.delenv("LEAFLENS_CACHE_MB", raising=False)
        yield


@pytest.fixture(scope="session")
def toy_photos(tmp_path_factory):
    return write_leaves(tmp_path_factory.mktemp("toy-photos"), count=20)


@pytest.fixture(scope="session")
def on_mobile_backbone():
    """Inside this context, quick training uses the backbone that is quickest to run."""
    return partial(patch, "leaflens.training.quick.BACKBONE_MODEL", "crops-lite")


@pytest.fixture
def mobile_backbone(on_mobile_backbone):
    with on_mobile_backbone():
        yield


@pytest.fixture(scope="session")
def toy_model_folder(toy_photos, tmp_path_factory, on_mobile_backbone):
    """A real model, quick-trained on drawn leaves."""
    folder = tmp_path_factory.mktemp("models") / "toy"
    with on_mobile_backbone():
        leaflens.train(toy_photos, out=folder)
    return folder


@pytest.fixture(scope="session")
def toy_model(toy_model_folder):
    return leaflens.load(toy_model_folder)


@pytest.fixture(scope="session")
def transformer_toy_model(toy_photos, tmp_path_factory):
    """On the backbone that users' quick training gets."""
    return leaflens.train(toy_photos, out=tmp_path_factory.mktemp("models") / "toy")


@pytest.fixture(params=["toy_model", "transformer_toy_model"])
def each_toy_model(request):
    """For what depends on the kind of backbone."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real photos are not beside this checkout")
    return folder


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["leaflens", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run_command
