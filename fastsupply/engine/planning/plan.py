"""A program made ready for the kernels: numbered planes, and the stages that fill them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.engine.planning.stages import Stage
from fastsupply.engine.program import Program
from fastsupply.engine.program.areas import Node
from fastsupply.engine.program.rolls import Roll
from fastsupply.kernels.run import NOTHING, TRIAL_UNITS
from fastsupply.kernels.units import Group, UnitRoles
from fastsupply.lazy import cached


@dataclass(eq=False, kw_only=True)
class Plan(PlaneTable):
    program: Program
    stages: list[Stage] = field(default_factory=list)
    markers: dict[tuple[str, int | None], int] = field(default_factory=dict)  # by name and side
    nodes: dict[Node, int] = field(default_factory=dict)  # the plane of each node that has one, inputs first
    kept: list[int] = field(default_factory=list)
    kept_at: dict[Node, int] = field(default_factory=dict)  # the first plane of each node that is kept
    reads: dict[int, NDArray[np.int32]] = field(default_factory=dict)  # the units that take each test
    friends: tuple[int, int] = (NOTHING, NOTHING)

    def every_stage(self) -> Iterator[Stage]:
        for stage in self.stages:
            yield stage
            yield from stage.body

    @cached
    def is_local(self) -> bool:
        return all(stage.is_local for stage in self.stages)

    @cached
    def role_groups(self) -> list[Group]:
        units, groups = len(self.program.friendly), []
        for number, members in enumerate(self.roles, 1):
            facts = self.planes[number]
            tiles = self.layout.tiles(facts.needed) if facts.haloed else np.empty(0, np.int32)
            groups.append(Group(plane=number, units=np.flatnonzero(members[:units]).astype(np.int32), halo_tiles=tiles))
        return groups

    def test_of(self, node: Node) -> int:
        """A kept area or roll as the kernels' test of a unit."""
        return -self.kept_at[node] if isinstance(node, Roll) else self.kept_at[node]

    @cached
    def read_directly(self) -> NDArray[np.bool_]:
        """The units, and the two trial units, whose moves some stage follows by itself and not through a role."""
        members = (stage.members for stage in self.every_stage() if stage.members is not None)
        return np.any([np.zeros(len(self.program.friendly) + 2, bool), *members], axis=0)

    @cached
    def _by_unit(self) -> dict[str, Any]:
        roles = np.zeros((len(self.program.friendly) + TRIAL_UNITS, len(self.roles) // 64 + 1), np.uint64)
        for number, members in enumerate(self.roles, 1):
            roles[np.flatnonzero(members), number >> 6] |= np.uint64(1 << (number & 63))
        roles[np.flatnonzero(self.read_directly), 0] |= np.uint64(1 << NOTHING)
        return {"roles_of": roles.view(np.int64), "role_words": roles.shape[1], "read_by": self.by_unit()}

    def new_roster(self, *, by_unit: bool = False) -> UnitRoles:
        """A roster for one run. Runs cannot share one, since a what-if changes who carries whom.

        Only a search, or a solve in which units change, needs the tables `by_unit`.
        """
        nothing, carrier = np.empty(0, np.int32), self.program.carrier
        return UnitRoles.partly(
            **(self._by_unit if by_unit else {}),
            roles=self.role_groups,
            reads=[Group(plane=number, units=units, halo_tiles=nothing) for number, units in self.reads.items()],
            riders=nothing if carrier is None else np.flatnonzero(carrier >= 0).astype(np.int32),
            carrier=nothing if carrier is None else carrier.astype(np.int32),
        )

    def by_unit(self) -> NDArray[np.int32]:
        """The test that each unit takes, a search's trial units included."""
        read = np.full(len(self.program.friendly) + TRIAL_UNITS, NOTHING, np.int32)
        for number, units in self.reads.items():
            read[units] = number
        return read

    def __str__(self) -> str:
        name_of = self.name_of
        rows = [(name_of(group.plane), "units", f"{len(group.units)} of them") for group in self.role_groups]
        rows += [(name_of(number), "marker", "") for number in self.markers.values()]
        for stage in self.stages:
            rows.append(("" if stage.kernel == "repeat" else name_of(stage.outputs[-1]), stage.kernel, stage.words()))
            rows += [(f"  {name_of(inner.outputs[-1])}", inner.kernel, inner.words()) for inner in stage.body]
        rows += [("supplied", "read", f"{name_of(n)}, by {len(units)} of the units") for n, units in self.reads.items()]
        names, kernels = (max((len(row[column]) for row in rows), default=0) for column in (0, 1))
        return "\n".join(f"{name:{names}}  {kernel:{kernels}}  {words}".rstrip() for name, kernel, words in rows)
