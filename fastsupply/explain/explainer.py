"""Explains the units of one result, sharing the work between them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from fastsupply.engine.program import Area
from fastsupply.engine.solving.probes import NO_EXTRAS
from fastsupply.engine.solving.supply import Result
from fastsupply.engine.solving.variants import Conditions
from fastsupply.explain.chart import Chart
from fastsupply.explain.deeds import Trials, actions
from fastsupply.explain.facts import Fact, merged
from fastsupply.explain.paths import Paths
from fastsupply.explain.phrases import Phrases, Writer
from fastsupply.explain.remedies import Opening, Remedies
from fastsupply.explain.shortfalls import Shortfalls
from fastsupply.explain.situation import Situation

_MOST_KEPT_BYTES = 1 << 29  # of the planes of all studies


class _Study(NamedTuple):
    now: Situation
    paths: Paths
    trials: Trials


class Explainer:
    """An explainer keeps no reference to its result, so that both are freed as soon as the caller drops the result.

    Units share one study of the position, unless they read a roll. Those have one for each area of their own.
    """

    def __init__(self, result: Result[Any], phrases: Phrases) -> None:
        source, plain = result.solver.source, result.conditions
        variant = result.solver.variants.for_explaining(plain.variant.weather)
        own = variant.kept("own bits", lambda: variant.markers.packed(variant.live))
        self._conditions = (
            Conditions.of(variant, plain.masks) if plain.masks else Conditions(variant, variant.live, own)
        )
        self._plain, self._rivals, self._position = plain, dict(source.rival_markers), result.position
        self._writer = Writer(phrases, source.grid, source.units.id)
        self._shared = tuple(test for test, _ in variant.planner.reads if isinstance(test, Area))
        self._studies: dict[tuple[Area, ...], _Study] = {}
        self._test_of = variant.planner.read_by
        self._phrases = phrases
        self._supplied = result.supplied

    def _study(self, test: Area) -> _Study:
        tests, variant = self._shared if test in self._shared else (test,), self._conditions.variant
        if (study := self._studies.get(tests)) is None:
            chart = variant.kept(("chart", tests), lambda: Chart(variant, self._rivals, tests))
            now = Situation(chart, self._writer, self._conditions, self._position, NO_EXTRAS)
            if len(self._studies) * len(chart.areas) * now.grid.size > _MOST_KEPT_BYTES:
                self._studies = {}
            study = self._studies[tests] = _Study(now, Paths(now), Trials(now, self._plain))
        return study

    def path(self, unit: int, via: str | None) -> dict[str, Any]:
        """The fields of the explanation of a unit that is supplied."""
        now, paths, _ = self._study(self._test_of(unit))
        test = now.program.by_way_of(unit, via) or self._test_of(unit)
        if test not in now.chart.last_legs:
            now.chart.note([test])
        stretches, facts = paths.to(test, now.stations.item(unit), via)
        return {"stretches": stretches, "facts": facts}

    def failure(self, unit: int) -> dict[str, Any]:
        """The fields of the explanation of a unit on the map that is cut off."""
        test = self._test_of(unit)
        now, _, trials = self._study(test)
        hex = now.stations.item(unit)
        remedies = Remedies(now, trials, self._phrases, unit, hex, test)
        openings = remedies.openings()
        shortfalls = Shortfalls(now, test, names_dead_ends=not openings)
        reasons = shortfalls.of(test, hex)
        distances = now.grid.distance(shortfalls.meetings, hex).tolist() if shortfalls.meetings else []
        march = remedies.own_move(each for _, each in sorted(set(zip(distances, shortfalls.meetings, strict=True))))
        if not (openings or march) and (openings := remedies.walks()):
            reasons = _without_dead_ends(reasons)
        found = [*(opening.deeds for opening in openings), march, remedies.relay_move(self._supplied)]
        if self._phrases.shortest_first:
            found.sort(key=len)
        if not any(len(deeds) == 1 and deeds[0].kind == "move" and deeds[0].units == (unit,) for deeds in found):
            found.append(remedies.own_move(filter(now.has_room, now.nearest(now.hexes_in(test), hex))))
        told = [fact for opening in openings[: 1 if self._phrases.one_story else None] for fact in opening.causes]
        if now.lacks_sources and test in now.chart.last_legs:
            reasons.insert(0, now.writer.fact("no-source"))
        return {
            "facts": merged([*reasons, *told]),
            "remedies": tuple(tuple(actions(now, deeds)) for deeds in found if deeds),
            "blockers": self._blockers(openings[0]) if openings else (),
        }

    def _blockers(self, opening: Opening) -> tuple[str, ...]:
        """Some games name every enemy on the route. The others name those whose removal brings supply to the unit."""
        if self._phrases.shortest_first:
            facts = (fact for cause in opening.causes for fact in cause.walk() if fact.kind in ("enemy", "zone"))
            return tuple(dict.fromkeys(unit for fact in facts for unit in fact.units))
        ids = (self._writer.ids[unit] for deed in opening.deeds if deed.kind == "remove" for unit in deed.units)
        return () if any(deed.kind == "move" for deed in opening.deeds) else tuple(ids)


def _without_dead_ends(facts: Iterable[Fact]) -> list[Fact]:
    kept = (fact for fact in facts if fact.kind not in ("dead-end", "no-start"))
    return [fact.because(_without_dead_ends(fact.causes)) for fact in kept]
