"""What the parts of a lowering may ask of the whole."""

from typing import Protocol

from fastsupply.engine.planning.packer import Packer
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.stages import Stage
from fastsupply.engine.planning.stages.lists import LinksStage
from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import Node


class PlanSoFar(Protocol):
    packer: Packer
    plan: Plan
    names: dict[Node, str]
    roles_of: dict[Node, list[int]]
    shared: set[Node]  # the nodes that get a plane of their own

    def add(self, stage: Stage) -> int: ...
    def plane_of(self, node: Node | int) -> int: ...
    def stepped_through(self, number: int) -> int: ...

    def stage_of(self, links: Links) -> LinksStage: ...
