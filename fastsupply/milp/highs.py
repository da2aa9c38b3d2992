"""Run scipy's mixed-integer solver, HiGHS, so that a deadline or Ctrl-C stops it.

Nothing can stop it from outside, and it may run for minutes without looking at its clock. So this process makes only a
short try at a small problem. Anything more runs in a child process, which can be killed.
"""

import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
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
# Given more threads, HiGHS keeps them for later solves. A forked process has none of them, and waits for them for ever.
_OPTIONS = {"mip_rel_gap": 0, "threads": 1}
_CHILD = """
import pathlib, pickle, sys, time, warnings
warnings.simplefilter("ignore")
folder = pathlib.Path(sys.argv[1])
sys.path[:] = sys.argv[2:]
from scipy.optimize import milp
for _ in sys.stdin.buffer:
    deadline, problem, options = pickle.loads((folder / "work").read_bytes())
    result = milp(**problem, options=options | {"time_limit": max(deadline - time.time(), 0.0)})
    (folder / "work").write_bytes(pickle.dumps(result))
    (folder / "work").rename(folder / "result")
"""
# If this process is killed, it cannot kill the child, nor can the child notice while HiGHS holds the GIL.
# So a second, small child waits for its input to be closed, which the system does however this process ends.
_WATCHER = """
import contextlib, os, shutil, sys
sys.stdin.read()
with contextlib.suppress(OSError):
    os.kill(int(sys.argv[1]), 9)
shutil.rmtree(sys.argv[2], ignore_errors=True)
"""


def _try_here(problem: Problem, seconds: float) -> Any:
    """Solve on a new thread. HiGHS fixes its number of threads for each thread that calls it, at the first call.

    So on the caller's thread, our number might be refused, or be forced on the caller's own later solves.
    """
    from scipy.optimize import milp

    # scipy passes `threads` on, with a warning that it does not know the option.
    warnings.filterwarnings("ignore", "Unrecognized options detected", RuntimeWarning, __name__)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(lambda: milp(**problem, options=_OPTIONS | {"time_limit": seconds})).result()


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
        if problem["constraints"].A.nnz <= _SMALL and self._child is None:
            result = _try_here(problem, min(_SHORT_TRY, max(self._left(), 0.0)))
            if result.x is not None:
                yield result
            if result.success:
                return
        if self.has_time() and (result := self._ask_child(problem)) and result.x is not None:
            yield result

    def _start(self, *arguments: object, **options: Any) -> "subprocess.Popen[bytes]":
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, **options)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def _ask_child(self, problem: Problem) -> Any:
        """Solve in the child process. It returns None if the child runs out of time."""
        if self._child is None:
            self._folder = Path(self.enter_context(TemporaryDirectory(prefix="fastsupply-")))
            with (self._folder / "errors").open("wb") as errors:
                self._child = self._start("-P", "-c", _CHILD, self._folder, *sys.path, stderr=errors)
            self._start(
                "-IS", "-c", _WATCHER, self._child.pid, self._folder, stderr=subprocess.DEVNULL, start_new_session=True
            )
        assert self._child.stdin is not None
        (self._folder / "work").write_bytes(pickle.dumps((time() + self._left(), problem, _OPTIONS)))
        with suppress(BrokenPipeError):
            self._child.stdin.write(b"\n")
        answer = self._folder / "result"
        while not answer.exists():
            if (status := self._child.poll()) is not None:
                raise ChildProcessError(f"the solver's process died: {self._cause_of_death(status)}")
            if self._left() < -_GRACE:
                return None
            sleep(_POLL)
        result = pickle.loads(answer.read_bytes())
        answer.unlink()
        return result

    def _cause_of_death(self, status: int) -> str:
        if status < 0:
            return f"it got signal {-status}, perhaps for lack of memory"
        last_words = (self._folder / "errors").read_text(errors="replace").strip().rpartition("\n")[2]
        return last_words or f"its exit code was {status}"
