"""Explains the units of one result, sharing the work between them."""

from collections.abc import Iterable
from typing import Any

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


class Explainer:
    """An explainer keeps no reference to its result, so that both are freed as soon as the caller drops the result."""

    def __init__(self, result: Result[Any], phrases: Phrases) -> None:
        source = result.solver.source
        plain = result.conditions
        variant = result.solver.variants.for_explaining(plain.variant.weather)
        chart = variant.kept("chart", lambda: Chart(variant, dict(source.rival_markers)))
        own = variant.kept("own bits", lambda: variant.markers.packed(variant.live))
        conditions = Conditions.of(variant, plain.masks) if plain.masks else Conditions(variant, variant.live, own)
        writer = Writer(phrases, source.grid, source.units.id)
        self._now = Situation(chart, writer, conditions, result.position, NO_EXTRAS)
        self._paths = Paths(self._now)
        self._trials = Trials(self._now, plain)
        self._test_of = variant.planner.read_by
        self._phrases = phrases
        self._supplied = result.supplied

    def path(self, unit: int, via: str | None) -> dict[str, Any]:
        """The fields of the explanation of a unit that is supplied."""
        test = self._now.program.by_way_of(unit, via) or self._test_of(unit)
        if test not in self._now.chart.last_legs:
            self._now.chart.note([test])
        stretches, facts = self._paths.to(test, self._now.stations.item(unit), via)
        return {"stretches": stretches, "facts": facts}

    def failure(self, unit: int) -> dict[str, Any]:
        """The fields of the explanation of a unit on the map that is cut off."""
        now = self._now
        test = self._test_of(unit)
        hex = now.stations.item(unit)
        remedies = Remedies(now, self._trials, self._phrases, unit, hex, test)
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
        ids = (self._now.writer.ids[unit] for deed in opening.deeds if deed.kind == "remove" for unit in deed.units)
        return () if any(deed.kind == "move" for deed in opening.deeds) else tuple(ids)


def _without_dead_ends(facts: Iterable[Fact]) -> list[Fact]:
    kept = (fact for fact in facts if fact.kind not in ("dead-end", "no-start"))
    return [fact.because(_without_dead_ends(fact.causes)) for fact in kept]
