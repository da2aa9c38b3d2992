"""One side's rules in other weathers, and with markers left free to change. Each is planned when it is first needed."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from fastsupply.board.map import Map
from fastsupply.board.units import Units
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.planning.planner import Planner
from fastsupply.engine.program import Live, Program, Steps
from fastsupply.engine.solving.markers import Flags, Markers
from fastsupply.lazy import cached

if TYPE_CHECKING:
    from fastsupply.engine.solver import Solver

Kept = TypeVar("Kept")
MOST_KEPT = 64  # variants of one solver, and things of one variant


class Setting(Protocol):
    """What the engine knows of a scenario. `game.scenario.Scenario` says what each member means."""

    map: Map
    units: Units
    sides: tuple[str, ...]
    weathers: tuple[str, ...]
    weather: str
    rival_markers: Mapping[str, str]
    one_way_markers: bool

    def program(self, side: str, live: Live | None = None) -> Program: ...
    def solver(self, side: str, *, threads: int = 1) -> "Solver[Any]": ...
    def replace(self, **changes: Any) -> Self: ...
    def marker_masks(self) -> Mapping[str, Flags]: ...
    def with_markers(self, masks: Mapping[str, Flags]) -> Self: ...
    def movement_costs(self, program: Program, costs: Any) -> Sequence[tuple[Fraction, Steps]]: ...


class Keeper:
    """It keeps the latest of what it has made, and so no more than a limit. Threads that race each make their own."""

    def __init__(self) -> None:
        self._kept: dict[Hashable, Any] = {}

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        if (found := self._kept.get(key)) is None:
            found = make()
            self._kept = dict([*self._kept.items()][1 - MOST_KEPT :]) | {key: found}
        return found


class Variant(Keeper):
    def __init__(self, planner: Planner, live: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.planner, self.program, self.live = planner, planner.program, live

    @cached
    def count_plan(self) -> Plan:
        return self.planner.for_counts()

    @cached
    def upright(self) -> Planner:
        """One whose words run along the rows, so that its planes unpack quickly."""
        return Planner(self.program, may_turn=False) if self.planner.layout.strips.transposed else self.planner


class Variants(Keeper):
    def __init__(self, scenario: Setting, side: str, planner: Planner) -> None:
        """`planner` is for the scenario as it is."""
        super().__init__()
        self.scenario, self.side, self.own = scenario, side, Variant(planner)

    @cached
    def markers(self) -> Markers:
        return Markers(self.scenario)

    def in_weather(self, weather: int) -> Setting:
        if (name := self.markers.weathers[weather]) == self.scenario.weather:
            return self.scenario
        return self.kept(name, lambda: self.scenario.replace(weather=name))

    def of(self, weather: int, live: Iterable[str] = (), side: str | None = None) -> Variant:
        """For this side, unless another is named."""
        scenario, names, traced = self.in_weather(weather), tuple(sorted(live)), side or self.side
        if scenario is self.scenario and not names and traced == self.side:
            return self.own

        def make() -> Variant:
            return Variant(
                Planner(scenario.program(traced, {name: self.markers.anywhere(name) for name in names})), names
            )

        return self.kept((weather, names, traced), make)

    def solver(self, weather: int, masks: Mapping[str, Flags]) -> "Solver[Any]":
        """One for a scenario that really has these markers, as explanations and costs need."""
        if masks:
            return self.in_weather(weather).with_markers(masks).solver(self.side)
        return self.kept(("solver", weather), lambda: self.in_weather(weather).solver(self.side))
