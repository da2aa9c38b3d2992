"""One side's rules in other weathers, and with markers left free to change. Each is planned when it is first needed."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.planner import Planner
from fastsupply.engine.program import Program
from fastsupply.engine.program.builder import ForExplaining
from fastsupply.engine.solving.markers import Markers
from fastsupply.engine.solving.source import Flags, ProgramSource
from fastsupply.lazy import cached

Kept = TypeVar("Kept")
MOST_KEPT = 64  # variants of one solver, and things of one variant


class Keeper:
    """A cache of the latest things that it was asked to make. Threads that race each make their own."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        if (found := self._kept.get(key)) is None:
            found = make()
            self._kept = dict([*self._kept.items()][1 - MOST_KEPT :]) | {key: found}
        return found


class Variant(Keeper):
    """One program, with the plans and working memory that have been made for it."""

    def __init__(self, program: Program, weather: str, markers: Markers, live: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.program, self.weather, self.markers, self.live = program, weather, markers, live
        self.planner = Planner(program)
        self.probes = Keeper()  # apart from the rest, which many small probes would otherwise push out

    @cached
    def count_plan(self) -> Plan:
        return self.planner.for_counts()

    @cached
    def upright(self) -> Planner:
        """A planner whose words run along the rows, so that its planes unpack quickly."""
        return Planner(self.program, may_turn=False) if self.planner.layout.strips.transposed else self.planner


class Conditions(NamedTuple):
    """All that a solve depends on, but for the position.

    `bits` has the places of the markers in `live`, in that order. `masks` are those that a caller gave in place of the
    source's own.
    """

    variant: Variant
    live: tuple[str, ...] = ()
    bits: NDArray[np.int64] = np.empty(0, np.int64)
    masks: Mapping[str, Flags] = MappingProxyType({})

    @classmethod
    def of(cls, variant: Variant, masks: Mapping[str, Flags]) -> "Conditions":
        return cls(variant, variant.live, variant.markers.packed(variant.live, masks), masks)


class Variants(Keeper):
    def __init__(self, source: ProgramSource, side: str) -> None:
        super().__init__()
        self.source, self.side, self.markers = source, side, Markers(source)
        self.own = Variant(source.program(side, source.weather), source.weather, self.markers)

    def of(self, weather: int, live: Iterable[str] = (), side: str | None = None) -> Variant:
        """The rules in the weather of that number, for this side unless another is named."""
        name, names, traced = self.markers.weathers[weather], tuple(sorted(live)), side or self.side
        if name == self.source.weather and not names and traced == self.side:
            return self.own

        def make() -> Variant:
            free = {marker: self.markers.anywhere(marker) for marker in names}
            return Variant(self.source.program(traced, name, free), name, self.markers, names)

        return self.kept((weather, names, traced), make)

    def for_explaining(self, weather: str) -> Variant:
        """The rules with every marker live, and with each action that lifts a bar as one more marker."""

        def make() -> Variant:
            free = ForExplaining({marker: self.markers.anywhere(marker) for marker in self.markers.names})
            program = self.source.program(self.side, weather, free)
            markers = Markers(self.source, program.builder.lifts)
            return Variant(program, weather, markers, markers.names)

        return self.kept(("explaining", weather), make)

    def __reduce__(self) -> tuple[Any, ...]:
        return Variants, (self.source, self.side)
