"""Serial kernels on a pool of threads."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Generic, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
MAX_THREADS = 1024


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
