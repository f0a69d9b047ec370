"""Time Leaflens and its peers in turn: python benchmarks/speed/run.py DATA

DATA holds `camera`, with full-size JPEG photos, `plantdoc`, `grapevine-cultivars` and
`apple-orchard`. It needs Linux, the `train` and `test` extras, 3 GB of disk, and
`pip install ultralytics`, which is kept offline.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contenders import YOLO_MODEL
from photos import CAMERA, SMALL, copy_classes, write_photos
from turns import take_turns

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "resilience"))

from harness import LEAFLENS, Client, Server, scratch_folder  # noqa: E402

YOLO = [sys.executable, "-c", "from ultralytics.cfg import entrypoint; entrypoint()"]
CLIENTS = 8
COLD_PHOTOS = 2


def whole_process(command: list) -> tuple[float, float]:
    """Return its seconds and its peak memory in MB."""
    printed = subprocess.check_output([sys.executable, HERE / "whole_process.py", *command])
    seconds, peak_mb, exit_code = map(float, printed.split())
    # `check` exits with 1 when it finds a doubtful label.
    assert exit_code in (0, "check" in command), command
    return seconds, peak_mb


def row(work: str, ours: float, peer: str, theirs: float, note: str = "") -> None:
    cells = (work, f"{1000 * ours:,.1f}", peer, f"{1000 * theirs:,.1f}", f"{theirs / ours:.1f}x")
    print("|", " | ".join(cells), "|", note, "|", flush=True)


def time_warm(work: str, folder: Path, turn: int) -> None:
    """Means, so that closer looks count. Turns start cold, so their first photos do not."""
    files = sorted(folder.iterdir())
    turns = [files[start : start + turn] for start in range(0, len(files), turn)]
    seconds = take_turns(["crops", "lite", "torn", "papers", "ultralytics", "floor"], turns)
    ours, lite, torn, papers, ultralytics, floor = (
        statistics.fmean(each for taken in own[1:] for each in taken[COLD_PHOTOS:])
        for own in seconds.values()
    )
    row(work, ours, "The papers' way", papers, f"Floor: {1000 * floor:.1f} ms")
    row(work, ours, "Ultralytics", ultralytics)
    row(f"{work}, closer look", torn, "The papers' way", papers)
    row(f"{work}, closer look", torn, "Ultralytics", ultralytics)
    row(f"{work}, crops-lite", lite, "Ultralytics", ultralytics)


def time_commands(camera: Path) -> None:
    yolo = [*YOLO, "classify", "predict", f"model={YOLO_MODEL}", "imgsz=224", "save=False"]
    runs = [
        (*whole_process([*LEAFLENS, "predict", file]), *whole_process([*yolo, f"source={file}"]))
        for file in sorted(camera.iterdir())[:5]
    ]
    ours, our_memory, theirs, their_memory = map(statistics.median, zip(*runs, strict=True))
    note = f"{our_memory:.0f} MB against {their_memory:.0f} MB"
    row("The command on one such JPEG, whole process", ours, "Ultralytics", theirs, note)


def time_folder(folder: Path, site: Path) -> None:
    files = sorted(folder.iterdir())
    seconds = take_turns(["crops", "ultralytics"], [files[:1], [folder]])
    ours, theirs = (own[-1][0] / len(files) for own in seconds.values())
    row(f"A folder of {len(files):,} such JPEGs", ours, "Ultralytics", theirs)

    with Server(site, model="crops") as server, ThreadPoolExecutor(CLIENTS) as pool:
        grower, reader = Client(server.url).sign_up(), Client(server.url).log_in()
        started, waits = time.perf_counter(), []
        uploads = [
            pool.submit(lambda file: grower.upload(file.read_bytes()).raise_for_status(), file)
            for file in files[: len(files) // 2]
        ]
        while not all(upload.done() for upload in uploads):
            waits.append(reader.get("/scans").raise_for_status().elapsed.total_seconds())
            time.sleep(0.25)
        each = (time.perf_counter() - started) / len([upload.result() for upload in uploads])
    note = f"History meanwhile: {1000 * statistics.median(waits):.0f} ms"
    row(f"HTTP, {CLIENTS} clients, scans stored", each, "Our folder rate", ours, note)


def weigh_folder(folder: Path) -> None:
    """With the quicker model, since the batch code is the same for all."""
    files, peaks = sorted(folder.iterdir()), []
    for copies in (1, 10):
        linked = folder.with_name(f"linked-{copies}")
        linked.mkdir()
        for number, file in enumerate(files * copies):
            (linked / f"{number}.jpg").hardlink_to(file)
        command = [*LEAFLENS, "predict", linked, "--model=crops-lite", f"--out={linked}.csv"]
        peaks.append(f"{whole_process(command)[1]:.0f} MB at {len(files) * copies:,} photos")
    print("| Peak memory of the command on a folder | | | | |", ", ".join(peaks), "|", flush=True)


def time_growth(classes: Path, scratch: Path) -> None:
    few, many = (copy_classes(classes, count, scratch / f"set-{count}") for count in (24, 240))
    for name in ("check", "train"):
        seconds = []
        for photos in (few, many, many):
            os.environ["LEAFLENS_CACHE_DIR"] = f"{photos}-{name}-cache"
            options = ["--out", scratch / "model", "--overwrite"] if name == "train" else []
            seconds.append(whole_process([*LEAFLENS, name, photos, *options])[0])
        small, large, again = seconds
        note = f"{small:.1f} s, {large:.1f} s, and {again:.1f} s when run again"
        print(f"| `{name}`, ten times the photos | | | | {large / small:.1f}x the time | {note} |")


def time_finetuning(photos: Path) -> None:
    ours, theirs = (
        float(subprocess.check_output([sys.executable, HERE / "finetuning.py", name, photos]))
        for name in ("leaflens", "plain")
    )
    row("Fine-tuning", ours, "A plain fp32 timm loop", theirs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--photos", type=int, default=1000, help="in the folder")
    parser.add_argument("--warm-only", action="store_true", help="stop after the single photos")
    arguments = parser.parse_args()
    originals, leaves = arguments.data / "camera", arguments.data / "grapevine-cultivars"
    print("| Work | Leaflens, ms a photo | Against | ms a photo | Ratio | |", "\n|" + " --- |" * 6)
    with scratch_folder() as scratch:
        os.environ.update(
            YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=str(scratch)
        )
        few = write_photos(originals, CAMERA, 64, scratch / "camera")
        time_warm("One 12-megapixel JPEG, warm", few, turn=8)
        small = write_photos(arguments.data / "plantdoc/test", SMALL, 234, scratch / "small")
        time_warm("One small field photo, warm", small, turn=18)
        if arguments.warm_only:
            sys.exit()
        time_commands(few)
        many = write_photos(originals, CAMERA, arguments.photos, scratch / "folder")
        time_folder(many, scratch / "site")
        weigh_folder(many)
        time_growth(arguments.data / "apple-orchard/train", scratch)
        time_finetuning(leaves)
