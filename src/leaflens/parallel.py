"""Work on several threads, in order and in constant memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WORKER_NAME = "leaflens-worker"


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def is_worker_thread() -> bool:
    """Whether this code runs under `map_ahead`, where the other cores are busy already."""
    return threading.current_thread().name.startswith(_WORKER_NAME)


def map_ahead(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Like `map`, on every core. `Executor.map` would take in all the items at once."""
    workers = usable_cores()
    pending: deque[Future[Outcome]] = deque()
    with ThreadPoolExecutor(workers, _WORKER_NAME) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
