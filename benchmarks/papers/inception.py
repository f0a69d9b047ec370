"""The slim Inception network and its baseline: python benchmarks/papers/inception.py DATA"""

import secrets
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx2
from study import SEED, Entry, Study, our_recipes

from leaflens.datasets.photos import LabelledPhoto
from leaflens.evaluation.metrics import share_of
from leaflens.evaluation.report import Share
from leaflens.training.train import split_photos

LABELS = ("apple___healthy", "apple___rust", "apple___alternaria_leaf_spot")
# At the recipes' 299 pixels, the baseline alone would take hours to level off.
SCHEDULE = {"size": 160, "epoch_size": 1152, "stages.1.epochs": 25}
ENTRIES = [
    Entry("slim", "inception-slim", SCHEDULE),
    Entry("baseline", "inception-baseline", SCHEDULE),
    *our_recipes(epoch_size=384),
]


def accuracy_through_the_web_app(model: Path, photos: list[LabelledPhoto]) -> Share:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as data, httpx2.Client(timeout=60, trust_env=False) as web:
        options = [f"--port={port}", f"--data-dir={data}", f"--model={model}"]
        with subprocess.Popen(
            [sys.executable, "-m", "leaflens", "serve", *options], stdout=sys.stderr
        ) as server:
            try:
                web.base_url = f"http://127.0.0.1:{port}/api/v1"
                log_in(web, server)
                return share_of([first_choice(web, photo) == [photo.label] for photo in photos])
            finally:
                server.terminate()


def log_in(web: httpx2.Client, server: subprocess.Popen) -> None:
    login = {"username": "grower", "password": secrets.token_urlsafe()}
    while server.poll() is None:
        with suppress(httpx2.ConnectError):
            web.post("/accounts", json=login).raise_for_status()
            break
        time.sleep(0.5)
    web.headers["Authorization"] = f"Bearer {web.post('/tokens', json=login).json()['token']}"


def first_choice(web: httpx2.Client, photo: LabelledPhoto) -> list[str]:
    scan = web.post("/scans", files={"photos": photo.location.read_bytes()}).raise_for_status()
    return [prediction["label"] for prediction in scan.json()["predictions"][:1]]


if __name__ == "__main__":
    study = Study.from_command_line(__doc__, "inception")
    split = split_photos(study.data / "apple-china", SEED, 1 / 6, test_share=0)
    split = split.only(lambda photo: photo.label in LABELS)
    study.measure(ENTRIES, split)
    if study.includes("web"):
        accuracy = accuracy_through_the_web_app(study.work / "slim", split.test)
        print(f"\nThe slim model through the web app: {accuracy} of {accuracy.total} photos")
