"""Contenders take short turns, so that a busy moment of the machine slows them all alike."""

import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

CONTENDERS = Path(__file__).with_name("contenders.py")
# PyTorch's threads spin for a moment after their work, which would slow the next contender.
REST_SECONDS = 0.25


def take_turns(names: list[str], turns: list[list[Path]]) -> dict[str, list[list[float]]]:
    """Each contender's seconds for each path of each turn, in a process of its own."""
    seconds = {name: [] for name in names}
    with ExitStack() as stack:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = {
            name: stack.enter_context(subprocess.Popen([sys.executable, CONTENDERS, name], **pipes))
            for name in names
        }
        for paths in turns:
            for name, process in processes.items():
                print(*paths, sep="\n", file=process.stdin, flush=True)
                seconds[name].append([float(process.stdout.readline()) for _ in paths])
                time.sleep(REST_SECONDS)
    return seconds
