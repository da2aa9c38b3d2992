"""Turn a program into plans: one for solves, one for searches, and so on."""

from collections.abc import Sequence

from fastsupply.engine.planning.lowering import Lowering
from fastsupply.engine.planning.packer import Packer
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.program import Program
from fastsupply.engine.program.areas import Node


class Planner(Packer):
    def for_solves(self) -> Plan:
        """A plan that says who is supplied, and keeps the layers."""
        return self.for_nodes(list(self.program.layers.values()), reads=True)

    def for_counts(self, *, reach: bool = False) -> Plan:
        """A plan of only what decides who is supplied, and perhaps the reach. It also marks the friendly units' hexes."""
        return Lowering(self, [self.program.reach] if reach else [], reads=True, friends=True).plan

    def for_nodes(self, nodes: Sequence[Node], *, reads: bool = False) -> Plan:
        """A plan that keeps these nodes. With `reads`, it also says who is supplied."""
        return Lowering(self, nodes, reads=reads).plan


Program.plan_in_words = lambda program: str(Planner(program).for_solves())
