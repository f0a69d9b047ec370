"""On real Ray clusters, whose Python processes are kept from reaching past loopback."""

import ipaddress
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the tests look into /proc")

LOOPBACK_GUARD = """
import os, sys

def refuse_outside(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if host not in (None, "localhost", "127.0.0.1", "::1"):
        with open(os.path.join(os.environ["HOME"], "refused"), "a") as log:
            print(host, sys.argv[0], file=log)
        raise OSError("only loopback is allowed")

sys.addaudithook(refuse_outside)
"""

TWO_NODES = """
import sys
from leaflens.batch.ray_cluster import kept_private
from ray.cluster_utils import Cluster

with kept_private():
    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(num_cpus=1, include_dashboard=False, resources={"TPU": 0})
print("address", cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@pytest.fixture(scope="module")
def env(s3_server):
    # Ray's sockets need a shorter path than pytest's folders have.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        Path(home, "sitecustomize.py").write_text(LOOPBACK_GUARD)
        # Ray's workers usually give way to all else, and would starve beside other tests.
        fair = {"RAY_worker_niceness": "0"}
        yield os.environ | fair | {"HOME": home, "RAY_TMPDIR": home, "PYTHONPATH": home}
        refused = Path(home, "refused")
        assert not refused.exists(), refused.read_text()


@pytest.fixture(scope="module")
def cluster(env):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", TWO_NODES]
    with subprocess.Popen(command, env=env, cwd=env["HOME"], **pipes) as process:
        address = next(line.split()[1] for line in process.stdout if line.startswith("address"))
        yield SimpleNamespace(address=address, pid=process.pid)


def descendants(pid):
    return psutil.Process(pid).children(recursive=True)


def title(process):
    with suppress(OSError):
        return Path(f"/proc/{process.pid}/cmdline").read_text().strip("\0 ")
    return ""


def test_two_nodes_give_one_processs_rows_though_a_worker_is_killed(
    cluster, env, start, predict, bucket, many, toy_model_folder, tmp_path
):
    model = shutil.copytree(toy_model_folder, tmp_path / "model")
    not_unicode = shutil.copy("photos/apple___rust/700.jpg", os.fsdecode(b"\xd2\xb6\xc6.jpg"))
    paths = ["photos", f"s3://{bucket.name}", "gone.jpg", not_unicode, many(600)]
    options = ["--format", "csv", "--crop", "apple", "--top", "2"]
    command = start(*paths, *options, "--model", model, "--ray", cluster.address, env=env)
    # By now the model is loaded, and no node has had a task.
    command.wait_for(lambda: "_raylet" in Path(f"/proc/{command.pid}/maps").read_text())
    shutil.rmtree(model)

    def workers_on_both_nodes():
        busy = [each for each in descendants(cluster.pid) if title(each).startswith("ray::Map")]
        return len({worker.ppid() for worker in busy}) == 2 and busy

    command.wait_for(workers_on_both_nodes)[0].kill()
    out, err = command.communicate()
    alone = predict(*paths, *options)
    assert out.splitlines() == alone.out.splitlines()
    assert command.returncode == alone.code == 1
    assert "worker died" in err
    assert "cannot read" not in err


def test_a_run_that_is_killed_on_ray_resumes_on_a_local_cluster(
    cluster, env, start, predict, many, tmp_path
):
    only_here = "/proc/self/cwd/photos/maize___healthy/700.jpg"
    call = [only_here, many(200), "--heatmaps", "maps", "--out", "out.jsonl"]
    killed = start(*call, "--ray", cluster.address, env=env)
    killed.wait_for_lines(tmp_path / "out.jsonl", 2)
    killed.kill_and_wait()
    assert f"A node cannot read {only_here}" in killed.stderr.read()

    resumed = start(*call, "--ray", "local", env=env)
    resumed.wait_for(lambda: any(title(p).startswith("ray::Map") for p in descendants(resumed.pid)))
    processes = descendants(resumed.pid)
    assert not any("dashboard.py" in title(process) for process in processes)
    listening = {
        ipaddress.ip_address(connection.laddr.ip.removeprefix("::ffff:"))
        for process in processes
        if process.is_running()
        for connection in process.net_connections()
        if connection.status == "LISTEN"
    }
    assert listening
    assert all(address.is_loopback for address in listening)
    _, err = resumed.communicate()
    assert (resumed.returncode, "Resuming" in err) == (0, True)

    def written():
        return {file: file.read_bytes() for file in [Path("out.jsonl"), *Path("maps").iterdir()]}

    on_ray = written()
    shutil.rmtree("maps")
    predict(*call)
    assert on_ray == written()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (["127.0.0.1:{port}"], "No Ray cluster answers at 127.0.0.1:"),
        (["ray://127.0.0.1:{port}"], "HOST:PORT"),
        (["127.0.0.1:port"], "HOST:PORT"),
        ([""], "HOST:PORT"),
        (["local", "--same-plant"], "takes no --ray"),
    ],
)
def test_a_wrong_call_says_why_and_leaves_the_old_results(predict, photos, call, message):
    Path("out.csv").write_text("old")
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        call = [word.format(port=not_listening.getsockname()[1]) for word in call]
        done = predict("photos", "--out", "out.csv", "--ray", *call)
    assert (done.code, Path("out.csv").read_text()) == (2, "old")
    assert message in done.err


def test_another_kind_of_server_is_not_taken_for_a_cluster(predict, photos, s3_server):
    done = predict("photos", "--ray", os.environ["AWS_ENDPOINT_URL"].removeprefix("http://"))
    assert (done.code, "something else listens there" in done.err) == (2, True)


def test_the_missing_extra_is_named(predict, photos, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    done = predict("photos", "--ray", "local")
    assert (done.code, "[ray]" in done.err) == (2, True)


def test_a_plain_run_loads_neither_ray_nor_s3(start, photos):
    _, imports = start("photos", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "onnxruntime" in loaded
    assert not loaded & {"ray", "pyarrow", "pandas", "s3fs", "fsspec", "botocore", "sqlite3"}
