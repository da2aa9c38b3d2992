"""Wire each spread to the planes that it reads, in a stage with the kernel that choice.py gives it."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from fastsupply.board import masks
from fastsupply.engine.planning.choice import Kernel, choose_kernel, prices_of, radius_of
from fastsupply.engine.planning.lowering.formulas import Formulas
from fastsupply.engine.planning.lowering.progress import PlanSoFar
from fastsupply.engine.planning.stages import Stage
from fastsupply.engine.planning.stages.formulas import StencilStage
from fastsupply.engine.planning.stages.lists import ListsStage
from fastsupply.engine.planning.stages.nets import NetStage, build_net
from fastsupply.engine.planning.stages.spreads import DenseStage, FloodStage, WavesStage
from fastsupply.engine.planning.stages.wave_steps import WaveStepsStage, fixed_wave_steps
from fastsupply.engine.planning.stages.waves import WindowWavesStage
from fastsupply.engine.planning.stages.wiring import Priced, Wiring, priced_in_planes
from fastsupply.engine.program.areas import Node, Or
from fastsupply.engine.program.legs import Spread
from fastsupply.kernels.nets.forest import Net
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.stencils import Stencil
from fastsupply.kernels.wave_steps import WaveSteps


def _family_key(spread: Spread) -> object:
    """A circle splits a family in three: the spreads that run before it, in it, and after it."""
    return spread.family or spread, spread.circle, frozenset(each.circle for each in spread.inputs if each.circle)


class Spreads:
    """Builds the stages of spreads. The spreads of a family differ only in their limits, so they share one search."""

    def __init__(self, lowering: PlanSoFar, formulas: Formulas, spreads: Iterable[Spread]) -> None:
        self._lowering, self._plan, self._layout = lowering, lowering.plan, lowering.plan.layout
        self._formulas = formulas
        self._families = defaultdict[object, list[Spread]](list)
        for spread in sorted(spreads, key=lambda spread: spread.limit or 0):
            self._families[_family_key(spread)].append(spread)

    def add_family(self, member: Spread) -> dict[Node, int]:
        """Add the stage for a spread's family, and return the plane of each member."""
        lowering, plan, family = self._lowering, self._plan, self._families[_family_key(member)]
        longest, kernel = family[-1], self._kernel_for(member)
        limits = [each.limit for each in family if each.limit is not None]
        wiring = self._wiring(lowering.names[longest], [longest], limits)
        stage: Stage
        if kernel is Kernel.NET:
            stage = NetStage(plan, wiring, lowering.packer.packed("net", [longest], lambda: self._net(longest, wiring)))
        elif kernel is Kernel.LISTS:
            links = lowering.stage_of(longest.way.links) if longest.way.links else None
            stage = ListsStage(plan, wiring, longest.way.hubs, lowering.plane_of(longest.way.open_ports), links)
        elif kernel is Kernel.DENSE:
            stage = DenseStage(plan, wiring, self._stencils(wiring), radius_of(longest))
        elif kernel is Kernel.WINDOW_WAVES:
            stage = WindowWavesStage(plan, wiring, self._wave_steps(longest), radius_of(longest))
        else:
            stage = (FloodStage if kernel is Kernel.FLOOD else WavesStage)(plan, wiring, self._stencils(wiring))
        lowering.add(stage)
        for spread, number in zip(family, stage.outputs, strict=True):
            plan.planes[number].name = lowering.names[spread] or f"#{number}"
        return dict(zip(family, stage.outputs, strict=True))

    def add_union(self, node: Or, name: str) -> int | None:
        """Merge an `or` of unshared plain legs from the same starts into one stage. None for any other `or`."""
        parts, shared = self._formulas.alternatives(node, False, top=True), self._lowering.shared
        legs = [part for part, negated in parts if isinstance(part, Spread) and not negated and part not in shared]
        if len(legs) != len(parts) or len({(leg.starts, leg.way.enter) for leg in legs}) > 1:
            return None
        if any(self._kernel_for(leg) is not Kernel.DENSE for leg in legs):
            return None
        radius = max(map(radius_of, legs))
        wiring = self._wiring(name, legs, [radius])
        return self._lowering.add(DenseStage(self._plan, wiring, self._stencils(wiring), radius))

    def _kernel_for(self, member: Spread) -> Kernel:
        family = self._families[_family_key(member)]
        return choose_kernel(
            family[-1], self._layout.strips.halo, alone=len(family) == 1, is_padded=self._layout.is_padded
        )

    def _priced(self, spread: Spread) -> list[Priced]:
        return priced_in_planes(spread.way.prices[: len(prices_of(spread))], self._lowering.plane_of)

    def _wiring(self, name: str, searches: list[Spread], limits: list[int]) -> Wiring:
        starts, way, plane_of = searches[0].starts, searches[0].way, self._lowering.plane_of
        return Wiring(
            name=name,
            starts=[plane_of(area) for _, area in starts],
            heads=[head for head, _ in starts],
            enter=plane_of(way.enter),
            # For `leave`, NOTHING means that any hex may be left. So "no hex" needs an empty plane of its own.
            leave=NOTHING if way.leave.is_all else plane_of(way.leave) or self._formulas.copy_of(NOTHING),
            searches=[(self._priced(spread), spread.limit) for spread in searches],
            limits=limits,
            in_circle=searches[0].circle is not None,
        )

    def _stencils(self, wiring: Wiring) -> list[Stencil]:
        stencils = []
        for price, mask, sides in wiring.priced:
            if mask is None:
                self._lowering.add(stage := StencilStage(self._plan, price, sides))
                stencils.append(stage.struct)
            else:
                stencils.append(Stencil.partly(price=price, masks=self._lowering.packer.stencil(mask)))
        return stencils

    def _wave_steps(self, spread: Spread) -> WaveSteps:
        lowering, priced = self._lowering, spread.way.prices[: len(prices_of(spread))]
        if all(steps.is_fixed for _, steps in priced):
            prices, fixed = tuple(prices_of(spread)), [steps.mask for _, steps in priced]
            return lowering.packer.packed(prices, fixed, lambda: fixed_wave_steps(self._layout, prices, fixed))
        sides = [lowering.plane_of(side) for _, steps in priced for side in steps.by_side]
        lowering.add(stage := WaveStepsStage(self._plan, prices_of(spread), sides))
        return stage.struct

    def _net(self, spread: Spread, wiring: Wiring) -> Net:
        ever = np.array([self._plan.planes[number].ever for number in (*wiring.starts, wiring.enter)])
        starts, enter = self._layout.unpack(ever)
        steps = spread.way.prices[0][1].mask & masks.into(enter)
        return build_net(self._layout, steps, spread.limit, np.flatnonzero(starts))
