"""The clock of a search that gives the best answer it has found when time runs out, or on Ctrl-C."""

import math
import time
from collections.abc import Callable
from typing import Any

from fastsupply.checks import function_or_none, seconds
from fastsupply.engine.solving.threads import Progress

DEFAULT_SECONDS, MOST_SECONDS = 3.0, 1_000_000


class _OutOfTime(Exception):
    pass


class Deadline:
    def __init__(self, time_limit: Any, progress: Progress) -> None:
        self._seconds = DEFAULT_SECONDS if time_limit is None else seconds("time_limit", time_limit, MOST_SECONDS)
        function_or_none("progress", progress)
        self._progress = progress
        self._start = math.inf
        self._share = 1.0

    def start(self) -> None:
        """Start the clock, after compiling so that this is not counted. Later calls do nothing."""
        self._start = min(self._start, time.monotonic())

    def report(self) -> float:
        """Show progress, and return the seconds spent."""
        spent = time.monotonic() - self._start
        if self._progress is not None and spent >= 0:
            self._progress(int(min(spent, self._seconds)), math.ceil(self._seconds))
        return spent

    def check(self) -> None:
        if self.report() > self._seconds * self._share:
            raise _OutOfTime

    def run(self, work: Callable[[], object], share: float = 1.0) -> str | None:
        """Do the work until that share of the time has gone. Returns what stopped it, if anything did."""
        self._share = share
        try:
            work()
        except _OutOfTime:
            return "time"
        except KeyboardInterrupt:
            return "interrupt"
        return None
