"""Serial kernels on a pool of threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
MAX_THREADS = 1024


def run_each(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """`work` on every item at once: the first on this thread, and each other on one of its own."""
    first, *others = items
    if not others:
        return [work(first)]
    with ThreadPoolExecutor(len(others)) as pool:
        results = pool.map(work, others)
        return [work(first), *results]
