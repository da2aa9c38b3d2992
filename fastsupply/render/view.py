"""What a picture shows, whichever the game."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fastsupply.board.map import Terrain
from fastsupply.board.masks import Hexes, Sides
from fastsupply.checks import within
from fastsupply.engine.analysis.answers import Answer
from fastsupply.errors import CONTROL_CHARACTER, ScenarioError, fold
from fastsupply.game.drawing import Look, Sign
from fastsupply.game.scenario import Scenario
from fastsupply.game.supply import Supply
from fastsupply.lazy import cached
from fastsupply.render.bounds import Region
from fastsupply.render.overlay import Overlay
from fastsupply.render.symbols import INK
from fastsupply.whatif import Comparison, Outcome

Place = tuple[int, ...]  # a hex, or the two banks of a hexside


def printable(text: str) -> str:
    """XML has no way to hold these at all."""
    return CONTROL_CHARACTER.sub(" ", text).replace("\ufffe", " ").replace("\uffff", " ")


def scenario_of(subject: Any) -> Scenario:
    if not issubclass(type(subject), Scenario | Supply):
        raise ScenarioError(f"only a scenario or the result of a solve can be drawn, not {type(subject).__name__}")
    return subject.scenario if isinstance(subject, Supply) else subject


class UnitStory(NamedTuple):
    """One unit's explanation, with the places that it speaks of."""

    lines: list[str]
    path: tuple[str, ...]
    named: dict[str, int]  # hexes, by label
    blockers: list[int]  # units


class Ring(NamedTuple):
    """Part of a planning answer: the hexes that it chose, or those of the units that it affects."""

    words: str
    hexes: Any
    are_units: bool


class View:
    """`present` are the hexes that the map has, and `shown` those of them in the region."""

    supply: Any

    def __init__(
        self,
        subject: Any,
        unit: str | int | None = None,
        values: Any = None,
        caption: str = "",
        answer: Any = None,
        region: Region | None = None,
        note: str = "",
    ) -> None:
        self.scenario = scenario = scenario_of(subject)
        self.supply = supply = subject if isinstance(subject, Supply) else None
        self.grid, self.units, self.title = scenario.map.grid, scenario.units, printable(scenario.title)
        self.drawing, self.region = scenario.game.drawing, region or Region.of(scenario.map, None)
        self.present = ~scenario.map.missing
        self.shown = self.present & self.region.mask()
        # Where any name is allowed, water is only a name, and supply may cross it.
        self.land = self.present if scenario.game.any_name else self.present & ~scenario.map.hexes_with(Terrain.WATER)
        self.layers: dict[str, Hexes] = {}
        self.zone, self.supplied = np.zeros(self.grid.shape, bool), np.zeros(len(self.units), bool)
        if supply is None:
            self.side, self.position = "", scenario.stations()
            self.sources = np.any([self.zone, *scenario.sources.values()], axis=0)
        else:
            self.side, self.position, self.supplied = supply.side, supply.stations, supply.supplied
            self.sources, self.layers = supply.hexes_in(supply.program.sources), dict(scenario.game.layers(supply))
            self.zone = self.zone if supply.program.zone is None else supply.hexes_in(supply.program.zone)
        self.friendly, self.on_map = self.units.side == self.side, self.position >= 0
        self.exempt = self.drawing.exempt(scenario)
        self.traced = self.friendly & self.on_map & ~self.exempt
        self.cut_off = self.traced & ~self.supplied
        if unit is not None and supply is None:
            raise ScenarioError("a unit's path needs the result of a solve, not a scenario")
        self.focus = None if unit is None else self.units.index(unit)
        if self.focus is not None and self.traced[self.focus] and scenario.game.any_unit_property:
            self._shade_for(self.focus)
        self._note = str(note)
        self.chances = None  # by unit
        if isinstance(values, Outcome):
            self._check_outcome(values)
            self.chances = values.probability
            caption = caption or self.drawing.chance_of_reach(scenario)
            values = values.hex_probability
        if isinstance(values, Comparison):
            self._check_side(values.side)
            gains, caption = (
                dict(zip(values.ids, values.by_unit.tolist(), strict=True)),
                caption or "gain in chance of supply",
            )
            values = np.array([gains.get(id, np.nan) for id in self.units.id])
        if isinstance(values, Answer):
            raise ScenarioError(f"give a {type(values).__name__} as `answer`, and not as `values`")
        self.overlay = None
        if values is not None:
            self.overlay = Overlay(values, printable(str(caption)), self.position, self.present, self.reach)
        self.rings = [] if answer is None else self._rings_for(answer)
        self._looks = {fold(name): look for name, look in self.drawing.looks(scenario).items()}
        self.place: Callable[[str], Place] = cache(lambda place: tuple(map(self.grid.index, place.split("/"))))

    def _shade_for(self, unit: int) -> None:
        """Where units differ, a picture of one of them shades the hexes in which that one would be cut off."""
        own, (_, *others) = self.supply.reach_of(unit), self.layers.items()
        if not (np.array_equal(own, self.reach) or own[self.present].all()):  # type: ignore[arg-type]
            self.layers = {f"in supply for {self.units.id[unit]}": own, **dict(others)}

    def _check_side(self, side: str) -> None:
        if self.supply is not None and side != self.side:
            raise ScenarioError(f"the what-if is for {side}, and this is {self.side} supply")

    def _check_outcome(self, outcome: Outcome) -> None:
        self._check_side(outcome.side)
        if tuple(outcome.scenario.units.id) != tuple(self.units.id):
            raise ScenarioError("the what-if is for a scenario with other units")

    @property
    def reach(self) -> Hexes | None:
        return next(iter(self.layers.values()), None)

    def look_of(self, name: str) -> Look:
        return self._looks.get(fold(name), Look())

    def words_for(self, name: str) -> str:
        """A scenario's own names stay as it writes them."""
        return self.look_of(name).label or (name if self.scenario.game.any_name else name.replace("_", " "))

    def holding(self, units: Any) -> Hexes:
        """The hexes of some units, which are given as flags or as indices."""
        hexes, stations = np.zeros(self.grid.shape, bool), self.position[units]
        hexes.flat[stations[stations >= 0]] = True
        return hexes

    @property
    def subtitle(self) -> str:
        scenario = self.scenario
        part = "" if self.region.is_whole else f" (showing {self.region})"
        if self._note:
            part += f"; {self._note}"
        subject = f"{scenario.game.title} rules" if self.supply is None else f"{self.side} supply"
        heading = ", ".join(filter(None, (subject, scenario.weather, *self.drawing.conditions(scenario))))
        if self.supply is None:
            return printable(heading + part)
        total, tracing = np.count_nonzero(self.traced), np.count_nonzero(self.traced & self.supplied)
        counts = [f"{tracing:,} of {total:,} {'unit traces' if total == 1 else 'units trace'}"]
        if self.overlay is not None and self.overlay.is_chance:
            counts[0] += " as things stand"
        if exempt := np.count_nonzero(self.friendly & self.on_map & self.exempt):
            counts.append(f"{exempt:,} {'needs' if exempt == 1 else 'need'} no supply")
        if absent := np.count_nonzero(self.friendly & ~self.on_map):
            counts.append(f"{absent:,} {'is' if absent == 1 else 'are'} off the map")
        return printable(f"{heading}: {', '.join(counts)}{part}")

    @cached
    def hexsides(self) -> Sides:
        """The hexsides to draw, from either side. Both of their hexes are present, and at least one is shown."""
        return self.present * (self.grid.facing(self.shown) | self.shown * self.grid.facing(self.present))

    @cached
    def supplied_anyway(self) -> Hexes:
        """The hexes beyond the reach of supply in which some unit has it, as by carrying its own."""
        beyond = np.zeros_like(self.land) if self.reach is None else self.land & ~self.reach
        return beyond & self.holding(self.traced & self.supplied)

    def shading(self) -> Iterator[tuple[str, Hexes]]:
        """The hexes to darken, if any, and what that means. Chances take the place of the position as it stands."""
        if self.overlay is not None and self.overlay.is_chance:
            yield f"{self.overlay.caption}: 0%", self.land & (self.overlay.by_hex == 0) & ~self.supplied_anyway
        elif self.reach is not None:
            yield self.drawing.beyond, self.land & ~self.reach & ~self.supplied_anyway

    def _in_stacks_without(self, units: Any, quality: Any) -> Any:
        """Those of some units that are on the map, in a hex where none of them has a quality."""
        return units & self.on_map & ~self.holding(units & quality).take(self.position)

    @cached
    def signs(self) -> list[Sign]:
        signs = list(self.drawing.signs(self.scenario, self.supply))
        if self.supply is not None and self.supply.program.zone is not None:
            idle = self._in_stacks_without(~self.friendly, self.units.combat & self.units.zoc)
            weak = self._in_stacks_without(self.friendly, self.units.combat)
            signs.append(Sign("no zone of control", idle, Look("#6b7078", "circle")))
            signs.append(Sign("no combat unit", weak, Look(INK, "bar")))
        return signs

    @cached
    def stacks(self) -> dict[int, list[int]]:
        """The units in each hex that is shown, from the top down."""
        stacks, units = defaultdict[int, list[int]](list), np.arange(len(self.units))
        order = np.lexsort((self.exempt, ~self.friendly, ~self.cut_off, units != self.focus))
        for unit in order[(self.on_map & self.shown.take(self.position))[order]].tolist():
            stacks[self.position.item(unit)].append(unit)
        return dict(sorted(stacks.items()))

    @cached
    def cut_off_hexes(self) -> frozenset[int]:
        return frozenset(self.position[self.cut_off].tolist())

    def account(self, unit: int) -> UnitStory:
        explanation = self.supply.explain(unit)
        told = chain(explanation.facts, *explanation.remedies) if self.cut_off[unit] else ()
        labels = dict.fromkeys(
            label for fact in told for each in fact.walk() if each.kind != "remove" for label in each.hexes
        )
        named = {label: self.place(label)[0] for label in labels}
        return UnitStory(
            explanation.lines(), explanation.path, named, list(map(self.units.index, explanation.blockers))
        )

    def _rings_for(self, answer: Any) -> list[Ring]:
        if isinstance(answer, np.ndarray) and answer.dtype == bool and answer.shape == self.position.shape:
            return [Ring("one enemy could cut it off", self._hexes_of_own(np.flatnonzero(answer)), are_units=True)]
        if not isinstance(answer, Answer):
            wanted = "best_cut, best_repair, best_damage, best_placement, farthest or exposed"
            raise ScenarioError(f"answer must come from {wanted}, not {type(answer).__name__}")
        if answer.question.grid != self.grid or [*answer.question.ids] != [*self.units.id]:
            raise ScenarioError("the answer is for a scenario with another map or other units")
        rings = []
        for words, indices, are_units in answer.markings():
            if not are_units:
                within("the answer's hexes", indices, 0, self.grid.size - 1)
            rings.append(
                Ring(printable(words), self._hexes_of_own(indices) if are_units else np.unique(indices), are_units)
            )
        return rings

    def _hexes_of_own(self, units: Any) -> Any:
        within("the answer's units", units, 0, len(self.units) - 1)
        if self.supply is not None and not self.friendly[units].all():
            raise ScenarioError(f"the answer is for another side, and this is {self.side} supply")
        return np.setdiff1d(self.position[units][~self.exempt[units]], [-1])
