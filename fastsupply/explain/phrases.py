"""All that a game tells the explainer: its words, and how hard its players find each deed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import Any

from fastsupply.board.grid import Grid
from fastsupply.explain.facts import Fact
from fastsupply.wording import enumerated, in_figures

Place = tuple[int, ...]  # a hex, or the two banks of a hexside
# How hard each kind of deed is: to "remove" an enemy, "place" a combat unit, bring a "transport" or change a "marker".
# A key such as "marker:rail_cuts" prices one marker. A deed that is left out, or is priced -1, is not allowed.
Efforts = Mapping[str, int]
ONE_DEED = 64  # the effort of every deed, in a table where only their number matters

_USUAL = {
    "at-source": "it stands on a source",
    "no-leg": "it needs no leg",
    "no-source": "its side has no source",
    "enemy": "{leg} is cut at {places} by {units}",
    "zone": "{leg} is cut at {places} by the zone of control of {units}",
    "zone:cancelled": "{leg} is cut at {places} by the zone of control of {units}; a combat unit {there} cancels it",
    "marker": "{leg} is cut at {places} by the marker {name}",
    "lack": "{leg} is cut at {places} by the lack of the marker {name}",
    "no-friend": "{leg} needs a friendly unit at {places}",
    "no-transport": "no empty transport opens the {name} at {places}",
    "no-transport:unload": "the {name} needs an empty transport, and {units} is loaded",
    "relay": "{units} is in range but is itself cut off",
    "relay:hex": "{leg} could start at {places}, which is itself cut off",
    "too-far": "{leg} would cost {cost}, limit {limit}",
    "too-far:near": "it is {cost} hexes from `{name}`, limit {limit}",
    "still-too-far": "even then it is too far away; in supply at {places}",
    "shortened": "{name} at {places} limits the {leg} to {limit}",
    "spent": "{leg} reaches its limit of {limit} at {places}",
    "dead-end": "{leg} can get no nearer than {places}",
    "dead-end:barred": "{leg} can get no nearer than {places}: the step to {onward} {bar}",
    "no-start": "{leg} has nowhere to start",
    "no-start:named": "{leg} has nowhere to start: it needs {needs}",
    "fails": "`{name}` does not hold at {places}",
    "fails:costs": "`{name}` does not hold at {places}, where {costs}",
    # The actions of remedies.
    "move": "move {units} to {places}",
    "remove": "remove {units}",
    "place": "put a combat unit at {places}",
    "set-marker": "set {name} at {places}",
    "clear-marker": "clear {name} at {places}",
    "unload": "unload {units}",
    "bring": "bring an empty transport to {places}",
}


@dataclass(frozen=True, kw_only=True)
class Phrases:
    """`words` replace the usual ones. A key is a kind of fact, or a kind and a variant, as in "marker:rail_cuts"."""

    words: Mapping[str, str] = field(default_factory=dict)
    # Each table gives one search for a remedy. The first search also names the blockers.
    efforts: Sequence[Efforts] = (
        {"remove": 8, "marker": 8 * ONE_DEED, "transport": 8 * ONE_DEED},
        {"place": ONE_DEED - 1, "remove": ONE_DEED, "marker": ONE_DEED, "transport": ONE_DEED},
    )
    shortest_first: bool = False  # remedies are sorted by their number of deeds, and not by their table
    one_story: bool = False  # the causes describe only the path of the first search


class Writer:
    """Makes facts, in one game's words."""

    def __init__(self, phrases: Phrases, grid: Grid, ids: Sequence[str]) -> None:
        self._words = _USUAL | dict(phrases.words)
        self.ids, self._grid = ids, grid
        self.label: Callable[[int], str] = cache(grid.label)  # paths share most of their hexes

    def place(self, place: Place) -> str:
        return "/".join(map(self.label, place)) if place[1:] else self.label(place[0])

    def titled(self, place: Place) -> str:
        """As `place`, with the name of each hex that has one."""
        return "/".join(map(self._grid.titled, place)) if self._grid.places else self.place(place)

    def fact(
        self,
        kind: str,
        variant: str | None = None,
        *,
        places: Iterable[Place] = (),
        units: Iterable[int] = (),
        name: str | None = None,
        cost: Fraction | int | None = None,
        limit: Fraction | int | None = None,
        under: bool = False,
        **words: Any,
    ) -> Fact:
        """The other `words` fill the phrase's own fields. `under` says that a cost must be less than the limit."""
        places = list(places)
        ids = tuple(self.ids[unit] for unit in units)
        hexes = tuple([self.label(hex) for place in places for hex in place])
        shown = hexes if len(hexes) == len(places) and not self._grid.places else list(map(self.titled, places))
        numbers = {key: value for key, value in (("cost", cost), ("limit", limit)) if value is not None}
        words |= {key: in_figures(value) for key, value in numbers.items()}
        if under:
            words["limit"] = f"under {words['limit']}"
        phrase = self._words.get(f"{kind}:{variant}", self._words[kind])
        there = "in each" if places[1:] else "there"
        text = phrase.format(places=enumerated(shown), there=there, units=enumerated(ids), name=name, **words)
        details = {key: float(value) for key, value in numbers.items()}
        return Fact(text, kind, hexes=hexes, units=ids, name=name or words.get("leg"), **details)
