"""The memory in which a plan runs, and the tables through which the kernels find its stages."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.stages import Call, Stage
from fastsupply.engine.planning.stages.stage import NO_MEMORY
from fastsupply.kernels.planes import TILE
from fastsupply.kernels.run import NEWS, NOTHING, TRIAL_UNITS, Nothing, Run, Stacks, Worker
from fastsupply.kernels.solve import SolveJob
from fastsupply.kernels.structs import aligned_zeros


def new_worker(plan: Plan) -> Worker:
    nodes = max((stage.scratch.net_nodes for stage in plan.every_stage()), default=0)
    return Worker(
        window=aligned_zeros(max([TILE, *(stage.scratch.window for stage in plan.every_stage())])),
        steps_left=np.zeros(nodes, np.int32),
        queue=np.zeros(1 << nodes.bit_length(), np.int32),
        listed=np.zeros(nodes + 1, np.int32),
    )


def new_stacks(units: int) -> Stacks:
    return Stacks(first=np.full(2 << units.bit_length(), -1, np.int32), next=np.empty(units, np.int32))


def words_of(call: Call | None) -> list[int]:
    return [0, 0] if call is None else [call.kernel.address, call.stage.address]


class Workspace:
    """One plan's planes, for one thread at a time. Repairs need a `log`, whose size is given in words.

    If units may change, `changing` is how many the scenario has, without the spare ones.
    """

    def __init__(self, plan: Plan, *, log: int = 0, changing: int = 0) -> None:
        self.plan = plan
        size = plan.layout.strips.size
        self._next_level = len(plan.planes) * size
        self.memory = aligned_zeros(self._next_level + sum(stage.levels for stage in plan.stages if log))
        self.planes: Plane = self.memory[: self._next_level].reshape(-1, size)
        for number, facts in enumerate(plan.planes):
            if facts.initial is not None:
                self.planes[number] = facts.initial
        self.slots = np.full(len(plan.program.friendly) + TRIAL_UNITS, plan.layout.strips.nowhere, np.int32)
        self.worker, self.model = new_worker(plan), np.arange(changing, dtype=np.int32)
        self.is_searching, self.news = bool(log), np.zeros(NEWS, np.int32)
        self._stacks = new_stacks(len(self.slots)) if log else Stacks.partly()
        self.pass_ranges: dict[Stage, tuple[int, int]] = {}
        self.inner_runs: dict[Stage, Run] = {}  # by circle
        self.openers: dict[Stage, NDArray[np.int32]] = {}  # by stage of links; a remedy may add to them
        self.last_levels: dict[Stage, int] = {}  # where in memory each stage's levels end
        self.run = self.new_run(plan.stages, log, searching=True)
        self.job = SolveJob(
            run=self.run, roster=plan.new_roster(by_unit=bool(log or changing)), kept=np.array(plan.kept, np.int32)
        )

    def candidates(self, flags: NDArray[np.bool_]) -> NDArray[np.int32]:
        """The units that may have a flagged model, trial units included."""
        units = len(self.slots) - TRIAL_UNITS
        own = self.model if len(self.model) else np.flatnonzero(flags[:units])
        return np.append(own, np.arange(units, len(self.slots))).astype(np.int32)

    def take_levels(self, stage: Stage) -> int:
        """Reserve memory for a stage's levels, and return where it starts."""
        self._next_level = self.last_levels[stage] = self._next_level + stage.levels
        return self._next_level - stage.levels

    def new_run(self, stages: Sequence[Stage], log: int, *, searching: bool = False) -> Run:
        plan, strips = self.plan, self.plan.layout.strips
        passes, repairs, rows = list[Call](), list[Call | None](), []
        for stage in stages:
            own = [*stage.passes(self), *stage.halo_passes]
            self.pass_ranges[stage] = len(passes), len(passes) + len(own)
            passes += own
            if log:
                repairs.append(stage.search_repair(self, own) if searching else stage.repair(own))
                rows.append([*words_of(repairs[-1]), *self.pass_ranges[stage], stage.output, stage.outputs.stop])
        readers = np.zeros((len(plan.planes) if log else 0, len(stages) // 64 + 1), np.uint64)
        if log:
            for number, stage in enumerate(stages):
                read = [each for each in stage.inputs if each != NOTHING]
                if stage.members is not None:  # their moves are logged under NOTHING
                    read.append(NOTHING)
                readers[read, number >> 6] |= np.uint64(1 << (number & 63))
        most_outputs = max([1, *(len(stage.outputs) for stage in stages)])
        run = Run(
            strips=strips,
            memory=self.memory,
            opposite=self.memory,
            passes=np.array([[*words_of(call), call.split] for call in passes], np.int64),
            pass_memory=[cast(Nothing, call.private) for call in passes],
            worker=self.worker,
            slots=self.slots,
            model=self.model,
            news=self.news,
            stacks=self._stacks,
            repairs=np.array(rows, np.int64),
            repair_memory=[cast(Nothing, call.private if call else NO_MEMORY) for call in repairs],
            haloed=np.array([facts.haloed for facts in plan.planes], np.uint8),
            readers=readers.view(np.int64),
            pending=np.zeros(readers.shape[1], np.int64),
            latest=np.full(3 * len(readers), -1, np.int64),
            change=0,
            log=np.empty(log, np.int64),
            logged=0,
            spare=np.empty(strips.size * most_outputs if log else 0, np.int64),
            dirty=np.zeros(strips.words // 64 + 1, np.int64),
            friends=plan.friends[0],
            other_friends=plan.friends[1],
            count_only=0,
            stale_repairs=0,
            refreshing=0,
        )
        run.keep(*(call.stage for call in (*passes, *repairs) if call))
        return run
