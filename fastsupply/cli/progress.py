"""Signs of life from a long command, on stderr."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

QUIET_AT_FIRST = 1.0  # seconds
BETWEEN_LINES = 10.0  # where stderr is not a terminal


@contextmanager
def progress_bar(label: str, total: int = 0) -> Iterator[Callable[..., None]]:
    """Yield a function to call with the amount done so far, and with the total if that was not known at first."""
    terminal, drawn = sys.stderr.isatty(), False
    due = time.monotonic() + (QUIET_AT_FIRST if terminal else BETWEEN_LINES)

    def show(done: int, total: int = total) -> None:
        nonlocal due, drawn
        if time.monotonic() < due:
            return
        due = time.monotonic() + (0.1 if terminal else BETWEEN_LINES)
        line = f"{done:,} of {total:,} {label}"
        if terminal:
            drawn = True
            print(f"\r[{'#' * (30 * done // max(total, 1)):-<30}] {line}", end="", file=sys.stderr, flush=True)
        else:
            print(f"fastsupply: {line}", file=sys.stderr)

    try:
        yield show
    finally:
        if drawn:
            print(file=sys.stderr)
