"""Every node of a program, solved for the position, markers and trial units of a search."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.planner import Planner
from fastsupply.engine.planning.runs import Workspace
from fastsupply.engine.planning.stages.lists import LinksStage
from fastsupply.engine.program import Area, Links, Program
from fastsupply.engine.program.areas import Node, in_order
from fastsupply.engine.search.line_of_play import LineOfPlay
from fastsupply.engine.solving.markers import Markers
from fastsupply.engine.solving.supply import Supply
from fastsupply.engine.solving.threads import Spares
from fastsupply.engine.solving.variants import Variant
from fastsupply.kernels.markers import Marks, write_all
from fastsupply.kernels.solve import solve


def nodes_of(variant: Variant) -> list[Node]:
    """All that decides who is supplied, inputs first."""
    return variant.kept("nodes", lambda: in_order(area for area, _ in variant.planner.reads))


def _new_memory(plan: Plan, markers: Markers, live: Sequence[str]) -> tuple[Workspace, Marks]:
    return Workspace(plan), markers.marks_for(plan, live)


class Inspection(Supply[Program]):
    """It gives the hexes of those nodes, and the costs of their legs, but nothing that needs a solver."""

    def __init__(self, play: LineOfPlay, model: int = 0, trial_hexes: Sequence[int] = ()) -> None:
        """A copy of the unit `model` stands in each of `trial_hexes`."""
        variant, live, self.nodes = play.variant, play.ready.live, nodes_of(play.variant)
        self._variant, self.reads, units = variant, variant.planner.reads, len(play.line.hex)
        wanted = dict.fromkeys([*self.nodes, variant.program.stand])
        areas = [node for node in wanted if isinstance(node, Area) and node.mask is None]
        links = [node for node in self.nodes if isinstance(node, Links)]
        plan = variant.kept("every node", lambda: variant.planner.for_nodes([*areas, *links]))
        spares = variant.kept(("inspection", live), lambda: Spares(partial(_new_memory, plan, play.markers, live)))
        with spares.lent() as (space, marks):
            if live:
                write_all(marks, space.run, play.line.marks)
            job, trials = space.job, np.arange(units, units + len(trial_hexes), dtype=np.int32)
            if len(trials):
                space.slots[trials] = plan.layout.slots_of(np.array(trial_hexes))
                roles = [
                    group.changed(units=np.append(group.units, trials)) if members[model] else group
                    for group, members in zip(plan.role_groups, plan.roles, strict=True)
                ]
                job = job.changed(roster=job.roster.changed(roles=roles))
            solve(job, play.line.hex, space.slots, np.empty(0, np.int64), np.empty(0, bool))
            self._slots = space.slots[:units].copy()
            self._packed = dict(zip(areas, space.planes[plan.kept[: len(areas)]], strict=True))
            stages = (stage for stage in plan.stages if isinstance(stage, LinksStage))
            self._links = {stage.links: space.planes[stage.outputs].ravel() for stage in stages}

    @property
    def program(self) -> Program:
        return self._variant.program

    @property
    def _planner(self) -> Planner:
        return self._variant.planner

    def _open_links(self, links: Links) -> Plane:
        return self._links[links]
