"""Where batches run. Each executor yields their counts in order, and keeps only a few in flight."""

import logging
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from operator import methodcaller
from typing import Any, Protocol

from fastsupply.errors import ScenarioError, shown
from fastsupply.version import __version__

Counts = Any
Batches = Iterable[tuple[int, int]]  # each one's number and size
CONNECT_SECONDS = 5
PATIENCE_SECONDS = 20  # for a worker to appear, or a scheduler to answer


class Countable(Protocol):
    """A job whose batches of worlds each give counts that can be added."""

    batch_size: int
    abandoned: threading.Event

    def no_counts(self) -> Counts: ...
    def count(self, batch: int, worlds: int) -> Counts: ...


class ClusterLost(Exception):
    """No more counts will come. The message says why."""


def _in_order(
    submit: Callable[[int, int], Any],
    result: Callable[[Any], Counts],
    abandon: Callable[[Any], object],
    batches: Batches,
    room: int,
) -> Iterator[Counts]:
    pending: deque[Any] = deque()
    try:
        for batch in batches:
            pending.append(submit(*batch))
            if len(pending) >= room:
                yield result(pending.popleft())
        while pending:
            yield result(pending.popleft())
    finally:
        for future in pending:
            abandon(future)


def on_threads(job: Countable, batches: Batches, threads: int) -> Generator[Counts, None, None]:
    if threads == 1:
        yield from (job.count(*batch) for batch in batches)
        return

    def submit(*batch: int) -> Future[Counts]:
        try:
            return pool.submit(job.count, *batch)
        except RuntimeError as error:
            raise MemoryError(f"no room for {threads} threads: {error}") from None

    with ThreadPoolExecutor(threads) as pool:
        try:
            yield from _in_order(submit, Future.result, Future.cancel, batches, 2 * threads)
        finally:
            job.abandoned.set()  # the pool waits for its threads


def _close(client: Any) -> None:
    with suppress(OSError):  # its scheduler may be gone
        client.close(timeout=CONNECT_SECONDS)


@contextmanager
def _client(dask: Any, workers: int) -> Iterator[Any]:
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise ScenarioError('Dask is not installed; in the fastsupply folder, run: pip install ".[dask]"') from None
    if isinstance(dask, Client):
        if dask.asynchronous or dask.status != "running":
            raise ScenarioError("the Dask Client must be connected, and not asynchronous")
        yield dask
        return
    if not isinstance(dask, str) or not dask.strip():
        raise ScenarioError(f"dask must be 'local', a scheduler's address or a Client, not {shown(dask)}")
    with ExitStack() as stack:
        target: Any = dask
        if dask.casefold() == "local":
            # Even with no dashboard, a scheduler takes port 8787 for its status pages unless it is given another.
            scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
            options = {"host": "127.0.0.1", "scheduler_kwargs": scheduler, "silence_logs": logging.CRITICAL}
            target = stack.enter_context(LocalCluster(n_workers=workers, threads_per_worker=1, **options))
        try:
            client = Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ScenarioError(f"cannot reach a Dask scheduler at {shown(dask)}: {error}") from None
        stack.callback(_close, client)
        yield client


def _worker_threads(client: Any) -> int:
    """Wait for workers, and return the number of their threads, or 0 if none comes."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            threads = sum(client.nthreads(callback_timeout=PATIENCE_SECONDS).values())
        except (OSError, RuntimeError, AttributeError):  # the last two from a client that has closed itself
            raise ClusterLost("the Dask scheduler was lost") from None
        if threads or time.monotonic() > deadline:
            return threads
        time.sleep(0.1)


def _result(client: Any, future: Any) -> Counts:
    """Wait for a task, but not for ever, as Dask would for a new worker or a scheduler that has stopped answering."""
    seconds = 1.0
    while True:
        try:
            return future.result(timeout=seconds)
        except TimeoutError:
            if future.status == "error":
                raise
        if not _worker_threads(client):
            raise ClusterLost("the last Dask worker was lost")
        if future.status == "finished":  # the time ran out in fetching it
            seconds *= 2


@contextmanager
def _reporting_failures(client: Any) -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        yield
    except KilledWorker:
        raise ClusterLost("Dask workers kept dying, perhaps for lack of memory,") from None
    except (CancelledError, CommClosedError):
        raise ClusterLost("the Dask scheduler was lost, or cancelled the work,") from None
    except ImportError as error:
        raise ClusterLost(f"a Dask worker lacked a package ({error})") from None
    except Exception:
        if client.status != "running":
            raise ClusterLost("the Dask scheduler was lost") from None
        raise


def _pickled(job: Countable) -> bytes:
    import cloudpickle  # which Dask depends on

    try:
        return cloudpickle.dumps(job)
    except (TypeError, pickle.PicklingError) as error:
        raise ScenarioError(f"the sampler cannot be sent to Dask workers: {error}") from None


def _in_this_version() -> Callable[..., Any]:
    """A task that makes a call, unless its worker has another version of fastsupply, which might count otherwise.

    Every task checks, since a worker may join at any time. A nested function is sent as code, and not by its name.
    """
    ours = __version__

    def call(function: Callable[..., Any], argument: Any) -> Any:
        package = import_module("fastsupply")
        if package.__version__ != ours:
            raise package.ScenarioError(
                f"a Dask worker has fastsupply {package.__version__}, and this is {ours}; install {ours} on every worker"
            )
        return function(argument)

    return call


def on_dask(job: Countable, batches: Batches, dask: Any, workers: int) -> Generator[Counts, None, None]:
    """Run batches on a cluster. The tasks name only the standard library, so the scheduler needs no fastsupply."""
    with _client(dask, workers) as client, _reporting_failures(client):
        if not (threads := _worker_threads(client)):
            raise ScenarioError(f"the Dask scheduler at {client.scheduler.address} has no workers")
        # As a task's result, not scattered data: each worker fetches it once, and if every worker
        # that holds it dies the scheduler can make it again.
        call = _in_this_version()
        shipped = client.submit(call, pickle.loads, _pickled(job), pure=False)

        def submit(*batch: int) -> Any:
            return client.submit(call, methodcaller("count", *batch), shipped, pure=False)

        # Unlike cancel, release does not wait for the scheduler.
        yield from _in_order(
            submit, lambda future: _result(client, future), methodcaller("release"), batches, 4 * threads
        )
