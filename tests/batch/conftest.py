import os
import signal
import subprocess
import sys
import time
import uuid

import boto3
import pytest
from moto.server import ThreadedMotoServer
from synthetic import write_leaves

from leaflens.batch.s3 import _store
from leaflens.models.model import Model


@pytest.fixture
def predict(run, toy_model_folder):
    return lambda *arguments: run("predict", "--model", toy_model_folder, *arguments)


@pytest.fixture
def photos(tmp_path):
    """Six leaves, after an empty file."""
    folder = write_leaves(tmp_path / "photos", ["apple___rust", "maize___healthy"], 3, 700)
    (folder / "0.jpg").touch()
    return folder


@pytest.fixture
def many(photos):
    """A folder with enough photos that a run can be caught in the middle."""

    def fill(count):
        folder = photos.with_name("many")
        folder.mkdir()
        for number in range(count):
            (folder / f"{number}.jpg").hardlink_to(photos / f"apple___rust/70{number % 3}.jpg")
        return folder.name

    return fill


@pytest.fixture
def examined(monkeypatch):
    """The photos that this process has run a model on."""
    real, photos = Model.examine, []

    def examine(model, photo):
        evidence = real(model, photo)
        photos.append(photo)
        return evidence

    monkeypatch.setattr(Model, "examine", examine)
    return photos


class Command(subprocess.Popen):
    def wait_for(self, condition):
        deadline = time.monotonic() + 300
        while not (found := condition()):
            assert self.poll() is None, self.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return found

    def wait_for_lines(self, file, count):
        self.wait_for(lambda: file.exists() and file.read_bytes().count(b"\n") >= count)

    def kill_and_wait(self):
        self.kill()
        assert self.wait() == -signal.SIGKILL


@pytest.fixture
def start(tmp_path, toy_model_folder):
    """Start `leaflens predict` as a process of its own."""
    started = []

    def start_command(*arguments, env=None):
        command = [sys.executable, "-m", "leaflens", "predict", "--model", toy_model_folder]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        started.append(Command([*command, *arguments], cwd=tmp_path, env=env, **pipes))
        return started[-1]

    yield start_command
    for command in started:
        with command:
            command.kill()


@pytest.fixture(scope="module")
def s3_server():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(name, value)
        _store.cache_clear()
        yield boto3.session.Session().resource("s3")
        _store.cache_clear()
    server.stop()


@pytest.fixture
def bucket(s3_server, photos):
    """It holds the same `photos/` as the working folder."""
    bucket = s3_server.create_bucket(Bucket=uuid.uuid4().hex)
    for file in photos.rglob("*.jpg"):
        bucket.put_object(Key=file.relative_to(photos.parent).as_posix(), Body=file.read_bytes())
    return bucket
