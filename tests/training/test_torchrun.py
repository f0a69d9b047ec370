import json
import os
import socket
import subprocess
import sys

import pytest

import leaflens
from leaflens.training.run import read_report

pytest.importorskip("torch", reason="fine-tuning needs the [train] extra")


def torchrun(folder, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    command = [*launcher, "-m", "leaflens", "train", *arguments, "--format=json"]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | loopback, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def test_two_processes_make_the_one_model_that_one_process_makes(photos, tiny, tmp_path):
    # Without batch norm and dropout, sharing out a batch changes nothing but rounding.
    settings = {
        "backbone": "test_vit",
        "head.dropout": 0,
        "head.drawn_non_leaves": 20,
        "stages.1.views": 1,
        "stages.2.learning_rate": 1e-3,
    }
    options = [f"--set={key}={value}" for key, value in settings.items()]
    report, log = torchrun(tmp_path, photos, "--recipe", tiny, "--out", "two", *options)
    assert [file.name for file in tmp_path.iterdir()] == ["two"]
    assert log.count("epoch 12 of 12:") == 1

    leaflens.train(photos, tmp_path / "one", recipe=tiny, overrides=settings)
    alone = read_report(tmp_path / "one")
    for measure in ("train_loss", "validation_loss"):
        curve = [epoch[measure] for epoch in alone.history]
        assert curve[-1] < curve[0] - 0.1
        assert [epoch[measure] for epoch in report["history"]] == pytest.approx(curve, abs=0.02)
    assert report["accuracy"] == alone.accuracy
