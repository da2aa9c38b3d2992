"""Run scipy's mixed-integer solver, HiGHS, so that a deadline or Ctrl-C stops it.

Nothing can stop it from outside, and it may run for minutes without looking at its clock. So this process makes only a
short try at a small problem. Anything more runs in a child process, which can be killed.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep, time
from typing import Any

Problem = dict[str, Any]  # the arguments of scipy's `milp`

_SHORT_TRY = 0.5  # seconds
_SMALL = 5_000  # coefficients
_GRACE = 1.0  # seconds past the deadline, for the solver to hand over what it has
_POLL = 0.005  # seconds; on Windows, Ctrl-C does not end a longer wait
_CHILD = """
import pathlib, pickle, sys, time
folder = pathlib.Path(sys.argv[1])
sys.path[:] = sys.argv[2:]
from scipy.optimize import milp
for _ in sys.stdin.buffer:
    deadline, problem = pickle.loads((folder / "work").read_bytes())
    result = milp(**problem, options={"mip_rel_gap": 0, "time_limit": max(deadline - time.time(), 0.0)})
    (folder / "work").write_bytes(pickle.dumps(result))
    (folder / "work").rename(folder / "result")
"""


class Highs(ExitStack):
    """Solves problems for `seconds` in all. Leaving its context kills the child process, if one was needed."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._seconds = seconds
        self._deadline: float | None = None
        self._child: subprocess.Popen[bytes] | None = None

    def has_time(self) -> bool:
        if self._deadline is None and self._seconds:
            import scipy.optimize  # noqa: F401  Slow to import, so it comes before the clock starts.

            self._deadline = monotonic() + self._seconds
        return self._left() > 0

    def _left(self) -> float:
        return 0.0 if self._deadline is None else self._deadline - monotonic()

    def answers(self, problem: Problem) -> Iterator[Any]:
        """Yield each of the solver's results that holds values. Only the last can be a `success`."""
        from scipy.optimize import milp

        if problem["constraints"].A.nnz <= _SMALL and self._child is None:
            result = milp(**problem, options={"mip_rel_gap": 0, "time_limit": min(_SHORT_TRY, max(self._left(), 0.0))})
            if result.x is not None:
                yield result
            if result.success:
                return
        if self.has_time() and (result := self._ask_child(problem)) and result.x is not None:
            yield result

    def _ask_child(self, problem: Problem) -> Any:
        """Solve in the child process. It returns None if the child runs out of time or dies."""
        if self._child is None:
            self._folder = Path(self.enter_context(TemporaryDirectory(prefix="fastsupply-")))
            command, quiet = [sys.executable, "-P", "-c", _CHILD, self._folder, *sys.path], subprocess.DEVNULL
            self._child = subprocess.Popen(
                list(map(str, command)), 0, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
            )
            self.enter_context(self._child)
            self.callback(self._child.kill)
        assert self._child.stdin is not None
        (self._folder / "work").write_bytes(pickle.dumps((time() + self._left(), problem)))
        with suppress(BrokenPipeError):
            self._child.stdin.write(b"\n")
        answer = self._folder / "result"
        while not answer.exists():
            if self._child.poll() is not None or self._left() < -_GRACE:
                return None
            sleep(_POLL)
        result = pickle.loads(answer.read_bytes())
        answer.unlink()
        return result
