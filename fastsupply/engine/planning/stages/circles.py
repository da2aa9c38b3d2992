"""The stage that repeats others until nothing grows."""

import math
from collections.abc import Sequence

import numpy as np

from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages.formulas import FormulaStage
from fastsupply.engine.planning.stages.stage import Call, Memory, Stage
from fastsupply.kernels import circle_repair, circles
from fastsupply.kernels.run import NOTHING
from fastsupply.lazy import cached

LEAST_PATIENCE = 1024  # words of the log


def _watch(plane: int, inverted: bool, radius: float, within: int | None = None) -> circle_repair.LossWatch:
    return circle_repair.LossWatch(
        plane=plane,
        inverted=-int(inverted),
        radius=circle_repair.ANY_DISTANCE if radius == math.inf else int(radius),
        within=within or NOTHING,
        outside=-int(within is None),
    )


class CircleStage(Stage):
    """Finds a least fixed point. Its planes are the unknowns, and all that were added to the plan after them."""

    kernel = "repeat"
    halo_passes = ()  # the stages of its body fill the halos
    has_worlds_form = False

    def __init__(self, plan: PlaneTable, unknowns: list[int], values: list[int], body: Sequence[Stage]) -> None:
        inputs = [number for stage in body for number in stage.inputs] + values
        super().__init__(plan, [number for number in dict.fromkeys(inputs) if number < unknowns[0]], "", [])
        self.outputs, self.body = range(unknowns[0], len(plan.planes)), body
        self._unknowns, self._values = unknowns, values
        if members := [stage.members for stage in body if stage.members is not None]:
            self.members = np.any(members, axis=0)

    def ask_of_inputs(self) -> None:
        for number in self._values:
            self.plan.planes[number].need(self.plan.exists)
        for stage in reversed(self.body):
            stage.ask_of_inputs()

    @cached
    def _dependent(self) -> set[int]:
        """The planes that depend on an unknown."""
        planes = set(self._unknowns)
        for stage in self.body:
            planes.update(stage.outputs if planes.intersection(stage.inputs) else ())
        return planes

    def _watches(self) -> list[circle_repair.LossWatch]:
        """Work back from the values, and note for each plane how far away a loss in it can be felt."""
        onward: dict[tuple[int, bool], float] = {(number, False): 0 for number in self._values}
        watches = [_watch(number, False, 0) for number in self._values]
        for stage in reversed([stage for stage in self.body if stage.output in self._dependent]):
            # A pointwise formula with one dependent input needs no watch on it: a hex that the result keeps is sound.
            is_simple = isinstance(stage, FormulaStage) and len(self._dependent.intersection(stage.inputs)) == 1
            is_simple = is_simple and not any(each.radius for each in stage.dependences())
            for inverted in (False, True):
                after = [onward[key] for number in stage.outputs if (key := (number, inverted)) in onward]
                for each in set(stage.dependences() if after else ()):
                    key = each.plane, each.inverted ^ inverted
                    radius = max(after) + (math.inf if each.radius is None else each.radius)
                    onward[key] = max(onward.get(key, 0), radius)
                    if self.plan.planes[each.plane].changes and not (is_simple and each.plane in self._dependent):
                        # Only a change from outside is seen before the stage has been repaired.
                        is_narrowed = each.only_where_set and each.plane < self.output and not inverted
                        watches.append(_watch(*key, radius, stage.outputs[-1] if is_narrowed else None))
        return watches

    @cached
    def struct(self) -> circles.FixedPoint:
        unknowns, values = np.array([self._unknowns, self._values], np.int32)
        return circles.FixedPoint(
            unknowns=unknowns, values=values, units=0 if self.members is None else len(self.members) - 2
        )

    def passes(self, space: Memory) -> list[Call]:
        a_round = sum(stage.longest_change() for stage in self.body) + self.longest_change()
        space.inner_runs[self] = space.new_run(self.body, log=4 * a_round)
        return [Call(circles.evaluate, self.struct, space.inner_runs[self])]

    @property
    def levels(self) -> int:  # type: ignore[override]
        return sum(stage.levels for stage in self.body if self.members is None)

    @property
    def _patience(self) -> int:
        labels = sum(stage.longest_change(searching=True) - stage.longest_change() for stage in self.body)
        return LEAST_PATIENCE + 2 * self.layout.strips.words + labels

    def longest_change(self, *, searching: bool = False) -> int:
        if not searching or self.members is not None:
            return super().longest_change()
        # A whole round more than the patience, since one may begin just before that runs out.
        a_round = sum(stage.longest_change(searching=True) for stage in self.body) + super().longest_change()
        return self._patience // 2 + a_round

    def search_repair(self, space: Memory, passes: list[Call]) -> Call | None:
        if self.members is not None:  # a move could cut off a relay that the circle would go on supplying
            return None
        inner = space.new_run(self.body, log=2 * self.longest_change(searching=True) + 2, searching=True)
        labelled = [(number, space.last_levels[stage] - 1) for number, stage in enumerate(self.body) if stage.levels]
        doubts = circle_repair.Doubts(
            inner=inner,
            inputs=self.plan.changing(self.inputs),
            first_plane=self.output,
            last_plane=self.outputs.stop,
            watches=self._watches(),
            labelled=np.array(labelled, np.int64),
            patience=self._patience,
        )
        return Call(circle_repair.repair, self.struct, doubts)

    def words(self) -> str:
        pairs = zip(self._unknowns, self._values, strict=True)
        return ", ".join(f"{self.plan.name_of(one)} is {self.plan.name_of(value)}" for one, value in pairs)
