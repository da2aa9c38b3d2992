"""Where batches run. Each executor yields their counts in order, and keeps only a few in flight."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from fastsupply.errors import ScenarioError, shown
from fastsupply.whatif.job import Counts, Job

Batches = Iterable[tuple[int, int]]  # each one's number and size
CONNECT_SECONDS = 5


def _in_order(submit: Callable[[int, int], Any], batches: Batches, room: int) -> Iterator[Counts]:
    pending: deque[Any] = deque()
    try:
        for batch in batches:
            pending.append(submit(*batch))
            if len(pending) >= room:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def on_threads(job: Job, batches: Batches, threads: int) -> Generator[Counts, None, None]:
    if threads == 1:
        yield from (job.count(*batch) for batch in batches)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from _in_order(lambda *batch: pool.submit(job.count, *batch), batches, 2 * threads)


@contextmanager
def _client(dask: Any, workers: int) -> Iterator[Any]:
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        raise ScenarioError('Dask is not installed; in the fastsupply folder, run: pip install ".[dask]"') from None
    if isinstance(dask, Client):
        yield dask
        return
    if not isinstance(dask, str):
        raise ScenarioError(f"dask must be 'local', a scheduler's address or a Client, not {shown(dask)}")
    with ExitStack() as stack:
        target: Any = dask
        if dask.casefold() == "local":
            cluster = LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
            target = stack.enter_context(cluster)
        try:
            client = Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ScenarioError(f"cannot reach a Dask scheduler at {shown(dask)}: {error}") from None
        yield stack.enter_context(client)


def _itself(job: Job) -> Job:
    return job


def on_dask(job: Job, batches: Batches, dask: Any, workers: int) -> Generator[Counts, None, None]:
    with _client(dask, workers) as client:
        try:
            client.wait_for_workers(1, timeout=4 * CONNECT_SECONDS)
        except TimeoutError:
            raise ScenarioError(f"the Dask scheduler at {client.scheduler.address} has no workers") from None
        # As a task's result, not scattered data: each worker fetches it once, and if every worker
        # that holds it dies the scheduler can make it again.
        shipped = client.submit(_itself, job, pure=False)
        room = 4 * max(sum(client.nthreads().values()), 1)
        yield from _in_order(lambda *batch: client.submit(Job.count, shipped, *batch, pure=False), batches, room)
