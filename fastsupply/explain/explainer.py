"""Explains the units of one result, sharing the work between them."""

from typing import Any

from fastsupply.engine.program import Area
from fastsupply.engine.program.areas import Sources
from fastsupply.engine.solving.supply import Result
from fastsupply.engine.solving.variants import Conditions
from fastsupply.explain.chart import Chart
from fastsupply.explain.deeds import Trials, actions
from fastsupply.explain.facts import Fact, merged
from fastsupply.explain.paths import Paths
from fastsupply.explain.phrases import Phrases, Writer
from fastsupply.explain.remedies import Remedies, Remedy
from fastsupply.explain.shortfalls import Shortfalls
from fastsupply.explain.situation import Situation


class Explainer:
    """It keeps no reference to the result, so that both are freed as soon as the caller drops that."""

    def __init__(self, result: Result[Any], phrases: Phrases) -> None:
        source, plain = result.solver.source, result.conditions
        writer = Writer(phrases, source.grid, source.units.id)
        variant = result.solver.variants.for_explaining(plain.variant.weather)
        chart = variant.kept("chart", lambda: Chart(variant, dict(source.rival_markers)))
        own = variant.kept("own bits", lambda: variant.markers.packed(variant.live))
        conditions = Conditions.of(variant, plain.masks) if plain.masks else Conditions(variant, variant.live, own)
        self._now = now = Situation(chart, conditions, result.position)
        self._phrases, self._writer, self._supplied = phrases, writer, result.supplied
        self._paths, self._trials, self._planner = Paths(now, writer), Trials(now, plain), variant.planner

    def path(self, unit: int, via: str | None) -> dict[str, Any]:
        """The fields of the explanation of a unit that is supplied."""
        now = self._now
        test = now.program.by_way_of(unit, via) or self._planner.read_by(unit)
        if test not in now.chart.last_legs:
            now.chart.note([test])
        stretches, facts = self._paths.to(test, now.stations.item(unit), via)
        return {"stretches": stretches, "facts": facts}

    def failure(self, unit: int) -> dict[str, Any]:
        """The fields of the explanation of a unit on the map that is cut off."""
        now, test, hex = self._now, self._planner.read_by(unit), self._now.stations.item(unit)
        remedies = Remedies(now, self._trials, self._phrases, self._writer, unit, test)
        openings = remedies.openings()
        shortfalls = Shortfalls(now, self._writer, test, known=bool(openings))
        reasons = shortfalls.of(test, hex)
        distances = now.grid.distance(shortfalls.meetings, hex).tolist() if shortfalls.meetings else []
        march = remedies.own_move(each for _, each in sorted(set(zip(distances, shortfalls.meetings, strict=True))))
        has_blockers = bool(openings)
        if not (openings or march) and (openings := remedies.walks()):
            reasons = [fact for fact in reasons if fact.kind not in ("dead-end", "no-start")]
            has_blockers = self._phrases.shortest_first  # other games promise that removing the blockers is enough
        found = [*openings, *filter(None, [march, remedies.relay_move(self._supplied)])]
        if self._phrases.shortest_first:
            found.sort(key=lambda remedy: len(remedy.deeds))
        if not march and not any(deed.kind == "move" for each in openings for deed in each.deeds):
            found += filter(None, [remedies.own_move(now.nearest(now.hexes_in(test), hex, now.has_room))])
        told = [fact for remedy in openings[: 1 if self._phrases.one_story else None] for fact in remedy.causes]
        return {
            "facts": merged([*self._lack_of_sources(test), *reasons, *told]),
            "remedies": tuple(tuple(actions(remedy.deeds, self._writer, now.chart.build.lifts)) for remedy in found),
            "blockers": _blockers(openings[0]) if has_blockers else (),
        }

    def _lack_of_sources(self, test: Area) -> list[Fact]:
        now = self._now
        are_needed = test in now.chart.last_legs and any(isinstance(area, Sources) for area in now.chart.areas)
        return [self._writer.fact("no-source")] if are_needed and not now.has_sources else []


def _blockers(remedy: Remedy) -> tuple[str, ...]:
    facts = (fact for cause in remedy.causes for fact in cause.walk() if fact.kind in ("enemy", "zone"))
    return tuple(dict.fromkeys(unit for fact in facts for unit in fact.units))
