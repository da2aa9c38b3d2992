"""Serial kernels on a pool of threads."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Jobs = queue.SimpleQueue[tuple[Callable[..., Any], tuple[Any, ...]]]
Progress = Callable[[int, int], object] | None
MAX_THREADS = 1024
LINGER = 1.0  # seconds


def run_each(work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
    """Call `work` on every item at once: the first on this thread, and each other on a thread of its own."""
    first, *others = items
    if not others:
        return [work(first)]
    with ThreadPoolExecutor(len(others)) as pool:
        results = pool.map(work, others)
        return [work(first), *results]


def share_out(
    work: Callable[[Item, slice], bool], workers: Iterable[Item], total: int, size: int, progress: Progress = None
) -> bool:
    """Call `work(worker, part)` on parts of `range(total)`, with a thread for each worker, until one returns False.

    Compiled code cannot be interrupted, so parts are short: `size` at most. If this thread is interrupted, the
    others stop after the parts that they have in hand. `progress` is told how many are done, and of how many.
    """
    firsts, caller, stopped = count(0, size), threading.get_ident(), False

    def take_parts(worker: Item) -> bool:
        nonlocal stopped
        try:
            while not stopped and (first := next(firsts)) < total:
                if not work(worker, slice(first, first + size)):
                    return False
                if progress is not None and threading.get_ident() == caller:
                    progress(min(first + size, total), total)
            return True
        finally:
            stopped = True

    return all(run_each(take_parts, workers))


class Helper(Generic[Item]):
    """A thread that joins in work which its caller could finish alone.

    A new thread often starts on the caller's core and waits there for milliseconds, so this one stays
    for the next call. It leaves when idle, and is started again when needed, as it is after a fork.

    There is no lock, which Ctrl-C or a fork could leave held. So two threads may get started; each has its
    own jobs and memory, and the spare one leaves.
    """

    def __init__(self, new_memory: Callable[[], Item]) -> None:
        self._new_memory = new_memory
        self._latest: tuple[threading.Thread | None, Jobs] = None, Jobs()

    def offer(self, work: Callable[..., Any], *arguments: Any) -> None:
        """Perhaps run `work(memory, *arguments)`. Nobody waits for it."""
        thread, jobs = self._latest
        if not (thread and thread.is_alive()):
            jobs = Jobs()
            thread = threading.Thread(target=self._serve, args=(jobs,), name="fastsupply helper", daemon=True)
            try:
                thread.start()
            except RuntimeError:  # the system allows no more threads, or Python is exiting
                return
            self._latest = thread, jobs
        if jobs.empty():
            jobs.put((work, arguments))

    def _serve(self, jobs: Jobs) -> None:
        memory = self._new_memory()
        with suppress(queue.Empty):
            while True:
                work, arguments = jobs.get(timeout=LINGER)
                work(memory, *arguments)
                del arguments  # so that a result is freed as soon as its owner drops it


class Spares(Generic[Item]):
    """A pool of working memory, which grows whenever all of it is in use."""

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
