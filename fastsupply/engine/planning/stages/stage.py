"""What every stage has."""

import weakref
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.layout import Plane
from fastsupply.engine.planning.plane_table import PlaneTable
from fastsupply.kernels import formulas
from fastsupply.kernels.compiler import linked
from fastsupply.kernels.run import Nothing, Run
from fastsupply.kernels.solve import TASKS_A_THREAD
from fastsupply.kernels.structs import Struct
from fastsupply.lazy import cached

NO_MEMORY = Nothing()


class Call(NamedTuple):
    kernel: linked
    stage: Struct
    private: Struct = NO_MEMORY
    split: int = 0  # tasks for each thread, or 0 if it cannot be shared


class Dependence(NamedTuple):
    """How a stage's planes depend on one that it reads."""

    plane: int
    inverted: bool  # a hex gained in the input can only lose hexes in the outputs
    radius: int | None  # the most steps from a change in the input to one in the outputs, if limited
    only_where_set: bool  # a loss counts only in a hex that the stage's last plane holds


class Memory(Protocol):
    """What a stage may ask of the workspace in which it is to run."""

    inner_runs: dict["Stage", Run]
    last_levels: dict["Stage", int]
    openers: dict["Stage", NDArray[np.int32]]

    is_searching: bool

    def candidates(self, flags: NDArray[np.bool_]) -> NDArray[np.int32]: ...

    def take_levels(self, stage: "Stage") -> int: ...
    def new_run(self, stages: Sequence["Stage"], log: int, *, searching: bool = False) -> Run: ...


class Scratch(NamedTuple):
    """The working memory that each thread needs for a stage."""

    window: int = 0  # words
    net_nodes: int = 0  # the nodes of a net that a rescue needs room for


class Stage:
    """Fills some planes from earlier ones. A new kind of stage needs only `kernel` and `passes`.

    A subclass adds its planes to the plan when it is made, and builds its structs only once the plan is whole.
    """

    kernel: str
    body: Sequence["Stage"] = ()  # the stages that a circle repeats
    members: NDArray[np.bool_] | None = None  # the units, and two trial units, whose places it reads by itself
    scratch = Scratch()
    has_worlds_form = True  # whether it can run on a block of worlds
    is_local = False  # whether the repair can follow any change
    levels = 0  # words of undoable memory that its repair in a search keeps, beyond the planes

    def __init__(
        self, plan: PlaneTable, inputs: list[int], name: str, ever: Sequence[Plane], always: Plane | None = None
    ) -> None:
        self.plan: PlaneTable = weakref.proxy(plan)  # which owns it; a cycle would keep a large map's planes for long
        self.layout, self.inputs = plan.layout, inputs
        numbers = [plan.add_plane(name or f"#{len(plan.planes)}", each, always) for each in ever]
        self.outputs = range(len(plan.planes) - len(numbers), len(plan.planes))

    @property
    def output(self) -> int:
        return self.outputs.start

    def ask_of_inputs(self) -> None:
        """Note where each input is needed. This is called once all later stages have noted their own needs."""
        for number in self.inputs:
            self.plan.planes[number].need(self.plan.exists)

    def dependences(self) -> list[Dependence]:
        return [Dependence(number, False, None, False) for number in self.inputs]

    @property
    def region(self) -> Plane:
        """The hexes that the stage may set."""
        return self.plan.planes[self.outputs[-1]].ever

    @cached
    def tiles(self) -> NDArray[np.int32]:
        return self.layout.tiles(self.region)

    def passes(self, space: Memory) -> list[Call]:
        """The kernels that evaluate the stage in full."""
        raise NotImplementedError

    @cached
    def halo_passes(self) -> Sequence[Call]:
        haloed = [number for number in self.outputs if self.plan.planes[number].haloed and self.layout.strips.count > 1]
        halos = (formulas.Halos(plane=number, tiles=self.tiles) for number in haloed)
        return [Call(formulas.fill_halos, each, split=TASKS_A_THREAD) for each in halos]

    def repair(self, passes: list[Call]) -> Call | None:
        """The kernel that follows a few changes in the inputs, or None if the stage must be evaluated afresh.

        `passes` are this stage's own, from the same run.
        """
        return None

    def search_repair(self, space: Memory, passes: list[Call]) -> Call | None:
        """The repair that a search uses, which may take `levels` words from the workspace."""
        return self.repair(passes)

    def longest_change(self, *, searching: bool = False) -> int:
        """The most entries that one repair adds to the log: a word, and its twins in two halos if it has them."""
        return sum(3 if self.plan.planes[number].haloed else 1 for number in self.outputs) * self.layout.strips.size

    def in_worlds(self) -> Call | None:
        """The kernel that works out the doubtful hexes for a block of worlds, or None if no hex can be in doubt."""
        return None

    def words(self) -> str:
        """What a printed plan says of the stage."""
        return ", ".join(map(self.plan.name_of, self.inputs))
