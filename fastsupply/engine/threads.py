"""Serial kernels on a pool of threads."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
MAX_THREADS = 1024
LINGER = 1.0  # seconds


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_each(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`work` on every item at once: the first on this thread, and each other on one of its own."""
    first, *others = items
    if not others:
        return [work(first)]
    with ThreadPoolExecutor(len(others)) as pool:
        results = pool.map(work, others)
        return [work(first), *results]


class Helper(Generic[Item]):
    """A thread that joins in work which its caller could finish alone, with `memory` of its own.

    A new thread often starts on the caller's core and waits there for milliseconds, so this one stays
    for the next call. It leaves when idle, and is started again when needed, as it is after a fork.
    """

    def __init__(self, memory: Item) -> None:
        self._memory, self._starting = memory, threading.Lock()
        self._thread: threading.Thread | None = None
        self._jobs = queue.SimpleQueue[tuple[Callable[..., Any], tuple[Any, ...]]]()

    def offer(self, work: Callable[..., Any], *arguments: Any) -> None:
        """Perhaps run `work(memory, *arguments)`. Nobody waits for it."""
        if self._starting.acquire(blocking=False):
            try:
                if not (self._thread and self._thread.is_alive()):
                    self._jobs = queue.SimpleQueue()
                    self._thread = threading.Thread(target=self._serve, name="fastsupply helper", daemon=True)
                    self._thread.start()
                if self._jobs.empty():
                    self._jobs.put((work, arguments))
            finally:
                self._starting.release()

    def _serve(self) -> None:
        with suppress(queue.Empty):
            while True:
                work, arguments = self._jobs.get(timeout=LINGER)
                work(self._memory, *arguments)
                del arguments  # so that a result is freed as soon as its owner drops it


class Spares(Generic[Item]):
    """Working memory that is made when all of it is in use, and kept."""

    def __init__(self, make: Callable[[], Item]) -> None:
        self._make, self._idle = make, list[Item]()

    @contextmanager
    def lent(self) -> Iterator[Item]:
        # Taking from a list and putting back are atomic, so each concurrent caller gets its own.
        try:
            item = self._idle.pop()
        except IndexError:
            item = self._make()
        yield item
        self._idle.append(item)
