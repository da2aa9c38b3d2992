"""While this process compiles one kernel, a second one compiles those that are likely to be needed next.

The two meet only in the disk cache. If the second fails or never starts, this one compiles all that it needs itself.
"""

import atexit
import logging
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import numba

from fastsupply.kernels.cores import usable_cores

# The kernels that each kind of job usually needs, in the order in which it asks for them.
USUAL_KERNELS = {
    "solving": """planes.pack_hexes planes.pack_steps planes.unpack_hexes nets.building.explore nets.building.number_nodes
        nets.building.link_nodes nets.pieces.cut_segments dense.fill formulas.evaluate windows.evaluate solve.solve
        desk.solve_at nets.passes.evaluate""".split(),
    "paths and explanations": """waves.fill gates.evaluate waves.evaluate markers.write_all
        obstacles.lift obstacles.follow flood.evaluate walks.walk_back obstacles.find_ways wave_costs.find_costs""".split(),
    "searches": """formulas.repair windows.repair search.line.marker_key search.moves.change
        search.catching_up.catch_up search.moves.refresh search.line.play search.line.push search.line.pop
        search.line.begin search.moves.evaluate labels.repair""".split(),
    "threats and batches": """walks.mark_ways_by_cost search.trials.put_in_chains search.trials.sweep
        worlds.formulas.resolve worlds.spreads.resolve_flood worlds.positions.solve_block worlds.spreads.resolve""".split(),
    "what-ifs": """worlds.turns.recall worlds.sampling.draw_block worlds.turns.change_markers worlds.turns.move_units
        worlds.turns.remember worlds.turns.count_streaks worlds.tallies.count_outcomes
        worlds.tallies.trace_together worlds.advances.advance_units""".split(),
}
IDLE_SECONDS = 1.0  # once this process has compiled nothing for so long, the second is given no more work
BETWEEN_NOTICES, LONGEST_WAIT = 3.0, 120.0  # seconds
_SERVE = "from fastsupply.kernels.compiler import compile_on_request; compile_on_request()"


def _may_start_a_process() -> bool:
    """Not from a worker, which has others beside it, nor from an application that only embeds Python."""
    is_python = Path(sys.executable or "").name.lower().startswith("python") and not getattr(sys, "frozen", False)
    return is_python and usable_cores() > 1 and multiprocessing.parent_process() is None


class Ahead:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._taken: set[str] = set()  # by either process
        self._waiting: list[str] = []  # the second process takes them from the end
        self._in_hand: str | None = None
        self._is_running = self._wants_all = False
        self._busy_until = self._next_notice = 0.0

    def expect(self, names: list[str]) -> None:
        """Say that this process will ask for these kernels in this order, and shows its own progress."""
        self._waiting, self._wants_all, self._next_notice = names, True, float("inf")

    def claim(self, name: str, *, is_shared: bool) -> None:
        """Call this before compiling a kernel. If the second process has it in hand, this waits for that."""
        with self._changed:
            self._taken.add(name)
            self._busy_until = float("inf")
            purposes = list(USUAL_KERNELS)
            purpose = next((each for each in purposes if name in USUAL_KERNELS[each]), None)
            self._give_notice(purpose)
            if purpose and not self._wants_all:
                jobs = purposes[purposes.index(purpose) :]
                self._waiting = [each for job in reversed(jobs) for each in USUAL_KERNELS[job]]
            if is_shared and not self._is_running and self._left() and _may_start_a_process():
                self._is_running = True
                threading.Thread(target=self._feed_process, daemon=True).start()
            self._changed.wait_for(lambda: self._in_hand != name, LONGEST_WAIT)

    def release(self, name: str) -> None:
        """Call this once a kernel has been compiled or loaded."""
        self._taken.add(name)
        self._busy_until = min(self._busy_until, time.monotonic() + IDLE_SECONDS)

    def _give_notice(self, purpose: str | None) -> None:
        if time.monotonic() >= self._next_notice:
            usual = USUAL_KERNELS.get(purpose or "", [])
            progress = f", {len(self._taken.intersection(usual))} of about {len(usual)}" if usual else ""
            advice = "" if self._next_notice else "; later runs reuse them, and `fastsupply warm` compiles them all"
            logging.getLogger("fastsupply").warning(
                "fastsupply: compiling kernels for %s%s%s", purpose or "these rules", progress, advice
            )
            self._next_notice = time.monotonic() + BETWEEN_NOTICES

    def _left(self) -> list[str]:
        return [name for name in self._waiting if name not in self._taken and time.monotonic() < self._busy_until]

    def _take_next(self) -> str | None:
        with self._changed:
            left = self._left()
            self._in_hand = left[-1] if left else None
            self._taken.update(left[-1:])
            self._changed.notify_all()
            return self._in_hand

    def _feed_process(self) -> None:
        try:
            with suppress(OSError), _start_compiler() as process:
                assert process.stdin
                assert process.stdout
                # It writes a line when it is ready, and another after each kernel.
                while process.stdout.readline() and (name := self._take_next()):
                    print(name, file=process.stdin, flush=True)
                process.kill()
        finally:
            with self._changed:
                self._in_hand, self._is_running = None, False
                self._changed.notify_all()


def _start_compiler() -> "subprocess.Popen[str]":
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "NUMBA_CACHE_DIR": numba.config.CACHE_DIR}
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _SERVE],
        env=os.environ | settings,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    atexit.register(process.kill)
    return process


ahead = Ahead()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=ahead.reset)
