"""This game's phrases, and the members that its explanations add."""

from dataclasses import dataclass

from fastsupply.explain import facts
from fastsupply.explain.phrases import ONE_DEED, Phrases

_STRONGPOINTS = ("axis_strongpoints", "soviet_strongpoints")
_TOO_FAR = ("too-far", "shortened", "spent")

PHRASES = Phrases(
    words={
        "enemy": "{leg} is cut at {places} by {units}; clear the hex",
        "too-far": "{leg} would be {cost}, limit {limit}",
        "too-far:met": "{leg} would be {cost}, limit {limit}; in supply at {places}",
        "dead-end:barred": "{leg} can get no nearer than {places}",
        "spent": "{leg} supply reaches its limit of {limit} at {places}",
        "lack": "{name} at {places} bars the {leg}; build a road or a bridge there",
        "lack:lake": "lake at {places} bars the {leg}; wait until it freezes, or build a causeway",
        "lack:swamp entry": "the {leg} may enter a swamp only along a route; build a road at {places}",
        "lack:swamp exit": "the {leg} may leave a swamp only along a route; build a road at {places}",
        "lack:converted": "rail at {places} is not converted; convert it",
        "marker:converted": "rail at {places} is converted; convert it back",
        "marker:rail_cuts": "rail is cut at {places}; repair it",
        "marker:captured": "the city at {places} is captured; retake it",
        "marker:blown_bridges": "{leg} is cut by the blown bridge at {places}; repair it",
        "lack:breaches": "the fortified line at {places} bars the {leg}; breach it",
        **{f"marker:{name}": "{leg} is cut by the enemy strongpoint at {places}; destroy it" for name in _STRONGPOINTS},
        "build": "build a road or a bridge at {places}",
        "set-marker:converted": "convert the rail at {places}",
        "clear-marker:converted": "convert the rail back at {places}",
        "clear-marker:rail_cuts": "repair the rail at {places}",
        "clear-marker:captured": "retake {places}",
        "clear-marker:blown_bridges": "repair the bridge at {places}",
        "set-marker:breaches": "breach the fortified line at {places}",
        **{f"clear-marker:{name}": "destroy the strongpoint at {places}" for name in _STRONGPOINTS},
    },
    efforts=(
        {"marker:converted": 16, "marker:rail_cuts": 16, "place": 32, "remove": 40}
        | {"marker:blown_bridges": 48, "marker": 96},
        {"remove": ONE_DEED, "place": ONE_DEED + 1, "marker": ONE_DEED, "marker:build": -1},
    ),
    shortest_first=True,
    one_story=True,
)


@dataclass(frozen=True, kw_only=True)
class Explanation(facts.Explanation):
    """`fed` says that a burnt point has fed the unit this turn."""

    fed: bool = False
    own_members = ("source", "loc_length", "too_far", "obstacles", "applies", "fed")

    @property
    def legs(self) -> dict[str, tuple[str, ...]]:
        """The hexes of each of "rail", "road" and "loc" that is used, from the source outward."""
        return {stretch.leg.lower(): stretch.hexes for stretch in self.stretches if len(stretch.hexes) > 1}

    @property
    def source(self) -> str | None:
        return self.path[0] if self.supplied else None

    @property
    def loc_length(self) -> int | None:
        return len(self.stretches[-1].hexes) - 1 if self.supplied else None

    @property
    def too_far(self) -> tuple[str, ...]:
        """The causes that say how much too long an open LOC would be."""
        return self.lines_of(fact for fact in self.facts if fact.kind in _TOO_FAR)

    @property
    def obstacles(self) -> tuple[str, ...]:
        """The other causes, which name what blocks the path that would be easiest to open."""
        return self.causes[len(self.too_far) :]

    @property
    def applies(self) -> bool:
        """False for an enemy unit, and for one that is off the map."""
        return self.facts[0].kind not in ("exempt", "off-map")

    def verdict(self) -> str:
        is_fed = self.fed and not self.supplied
        return "cannot trace supply, but a burnt point has fed it this turn" if is_fed else super().verdict()
