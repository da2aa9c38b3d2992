"""Wire each spread to the planes that it reads, in a stage with the kernel that choice.py gives it."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

import numpy as np

from fastsupply.board import masks
from fastsupply.engine.planning.choice import Kernel, choose_kernel, prices_of, radius_of
from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.lowering.formulas import Formulas
from fastsupply.engine.planning.lowering.progress import PlanSoFar
from fastsupply.engine.planning.stages import Stage
from fastsupply.engine.planning.stages.lists import ListsStage
from fastsupply.engine.planning.stages.nets import NetStage, build_net
from fastsupply.engine.planning.stages.packed_steps import (
    GatesStage,
    fixed_wave_steps,
    terms_of_stencils,
    terms_of_waves,
)
from fastsupply.engine.planning.stages.spreads import DenseStage, FloodStage, WavesStage
from fastsupply.engine.planning.stages.waves import WindowWavesStage
from fastsupply.engine.planning.stages.wiring import Priced, Wiring, arcs_in_planes, priced_in_planes
from fastsupply.engine.program.areas import Area, Node, Or
from fastsupply.engine.program.legs import Spread
from fastsupply.kernels.gates import Terms
from fastsupply.kernels.nets.forest import Net
from fastsupply.kernels.run import NOTHING
from fastsupply.kernels.stencils import Stencil
from fastsupply.kernels.wave_steps import WaveSteps
from fastsupply.kernels.waves import MOST_RADIUS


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
        wiring = self._wiring(lowering.names[longest], [longest], limits, kernel in (Kernel.DENSE, Kernel.WINDOW_WAVES))
        stage: Stage
        if kernel is Kernel.NET:
            stage = NetStage(plan, wiring, lowering.packer.packed("net", [longest], lambda: self._net(longest, wiring)))
        elif kernel is Kernel.LISTS:
            links = lowering.stage_of(longest.way.links) if longest.way.links else None
            stage = ListsStage(plan, wiring, longest.way.hubs, lowering.plane_of(longest.way.open_ports), links)
        elif kernel is Kernel.DENSE:
            stage = DenseStage(plan, wiring, self._stencils(wiring), radius_of(longest))
        elif kernel is Kernel.WINDOW_WAVES:
            stage = WindowWavesStage(plan, wiring, self._wave_steps(wiring), radius_of(longest))
        else:
            stage = (FloodStage if kernel is Kernel.FLOOD else WavesStage)(plan, wiring, self._stencils(wiring))
        self._add(stage)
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
        wiring = self._wiring(name, legs, [radius], True)
        return self._add(DenseStage(self._plan, wiring, self._stencils(wiring), radius))

    def _add(self, stage: Stage) -> int:
        for gates in takewhile(lambda each: isinstance(each, GatesStage), reversed(self._plan.stages)):
            gates.leg = stage.outputs[-1]  # type: ignore[attr-defined]
        return self._lowering.add(stage)

    def _kernel_for(self, member: Spread) -> Kernel:
        family = self._families[_family_key(member)]
        strips, reach = self._layout.strips, self._layout.strips.ghosts - 1 if self._layout.grid.wrap else MOST_RADIUS
        return choose_kernel(
            family[-1],
            strips.halo,
            alone=len(family) == 1,
            is_padded=self._layout.is_padded,
            reach=min(reach, MOST_RADIUS),
        )

    def _wiring(self, name: str, searches: list[Spread], limits: list[int], in_windows: bool) -> Wiring:
        starts, way, lowering = searches[0].starts, searches[0].way, self._lowering

        def plane_of(area: Area) -> int:
            return lowering.stepped_through(lowering.plane_of(area)) if in_windows else lowering.plane_of(area)

        def priced(spread: Spread) -> list[Priced]:
            return priced_in_planes((each for each in spread.way.prices if each[0] in prices_of(spread)), plane_of)

        return Wiring(
            name=name,
            starts=[plane_of(area) for _, area in starts],
            heads=[head for head, _ in starts],
            enter=plane_of(way.enter),
            leave=NOTHING if way.leave.is_all else plane_of(way.leave) or self._plan.empty_plane,
            searches=[(priced(spread), spread.limit) for spread in searches],
            arcs=arcs_in_planes(way, plane_of, searches[0].limit),
            limits=limits,
            in_circle=searches[0].circle is not None,
        )

    def _stencils(self, wiring: Wiring) -> list[Stencil]:
        packer, stencils = self._lowering.packer, []
        for price, mask, sides in wiring.priced:
            stencils.append(stencil := Stencil(price=price, masks=packer.stencil(mask), plane=NOTHING))
            if sides:
                terms = packer.packed("stencil terms", [], lambda: terms_of_stencils(self._layout))
                stencil.plane = self._add_gates(terms, stencil.masks, [sides])
        return stencils

    def _wave_steps(self, wiring: Wiring) -> WaveSteps:
        packer, prices, masks = self._lowering.packer, tuple(wiring.prices), [each.mask for each in wiring.priced]
        fixed = packer.packed(prices, masks, lambda: fixed_wave_steps(self._layout, prices, masks))
        if not any(each.sides for each in wiring.priced):
            return fixed
        terms = packer.packed("wave terms", [], lambda: terms_of_waves(self._layout))
        return fixed.changed(plane=self._add_gates(terms, fixed.masks, [each.sides for each in wiring.priced]))

    def _add_gates(self, terms: Terms, fixed: Plane, gates: list[list[int]]) -> int:
        """No gate at all is one that is open. A shut side cannot be NOTHING, since the word before that is read."""
        plan = self._plan
        if not all(gates):
            bits = np.full_like(plan.exists, -1)
            gates = [gate or [plan.add_plane("open", plan.exists, initial=bits, changes=False)] * 6 for gate in gates]
        return self._lowering.add(
            GatesStage(plan, terms, fixed, [[side or plan.empty_plane for side in gate] for gate in gates])
        )

    def _net(self, spread: Spread, wiring: Wiring) -> Net:
        ever = np.array([self._plan.planes[number].ever for number in (*wiring.starts, wiring.enter)])
        starts, enter = self._layout.unpack(ever)
        steps = spread.way.prices[0][1].mask & masks.into(enter)
        return build_net(self._layout, steps, spread.limit, np.flatnonzero(starts), bool(wiring.priced[0].sides))
