"""What the planning questions return. Each answer says itself in words, and says what a picture should mark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import Grid
from fastsupply.values import Printed
from fastsupply.wording import counted

Indices = NDArray[np.int64]
AMONG_THOSE_TRIED = " among the hexes allowed"


def _worth(amount: int, units: int) -> str:
    """The words for a change in count, where weights make it differ from the number of units."""
    return "" if amount == units else f" (by weight, {amount})"


class Question(NamedTuple):
    """What an answer's words need: the names of hexes and units, the count beforehand, and what was asked."""

    grid: Grid
    ids: Sequence[str]
    before: int
    k: int = 1
    is_limited: bool = False

    @property
    def among(self) -> str:
        return AMONG_THOSE_TRIED if self.is_limited else ""

    def titles(self, places: Indices) -> str:
        return ", ".join("/".join(map(self.grid.titled, np.atleast_1d(place).tolist())) for place in places)

    def names(self, units: Indices) -> list[str]:
        return [self.ids[unit] for unit in units.tolist()]


class Marking(NamedTuple):
    """Some hexes that an answer chose, or some units that it affects."""

    words: str
    indices: Indices
    are_units: bool = False


@dataclass(frozen=True, eq=False)
class Answer(Printed):
    question: Question = field(kw_only=True, repr=False)

    def lines(self) -> Iterator[str]:
        raise NotImplementedError

    def markings(self) -> list[Marking]:
        raise NotImplementedError

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def _verdict(self, stopped: str | None, has_places: bool, units: Indices) -> Iterator[str]:
        if stopped == "kinds":
            yield "No units of any one kind do better, but a mixture of kinds was not tried."
        elif stopped:
            yield "This is not proven best. A longer time limit may find better."
        elif has_places:
            yield f"No other choice{self.question.among} does better."
        if len(units):
            yield f"  {', '.join(self.question.names(units))}"


@dataclass(frozen=True, eq=False)
class Cut(Answer):
    """The best cut that was found. `hexes` are flat indices, and `victims` are the indices of the units cut off.

    `loss` is the fall in count, and a hex that would add nothing to it is left out. `proven` says that no other choice
    does better. If it is false, `stopped` says why the search ended, which is "time" or "interrupt". The new units are
    all copies of the unit with the index `like`, or plain combat units if that is None. If the enemy has several kinds of
    unit, a mixture of them might do better, and `stopped` is then "kinds".
    """

    hexes: Indices
    loss: int
    victims: Indices
    proven: bool
    stopped: str | None
    like: int | None = None

    def lines(self) -> Iterator[str]:
        asked = self.question
        if len(self.hexes):
            lost = counted(len(self.victims), "unit") + _worth(self.loss, len(self.victims))
            yield f"Enemies in {asked.titles(self.hexes)} cut off {lost} of the {asked.before} in supply."
        else:
            new = counted(asked.k, "unit")
            yield f"No place was found{asked.among} where {new} would cut off any of the {asked.before} in supply."
        yield from self._verdict(self.stopped, len(self.hexes) > 0, self.victims)

    def markings(self) -> list[Marking]:
        return [Marking("new enemy", self.hexes), Marking("would be cut off", self.victims, are_units=True)]


@dataclass(frozen=True, eq=False)
class _MarkerChange(Answer):
    marker: str
    value: bool
    places: Indices

    def _heading(self, stopped: str | None, verb: str, does: str, units: Indices, amount: int) -> str:
        asked, change = self.question, f"{'Setting' if self.value else 'Clearing'} {self.marker}"
        if len(self.places):
            return f"{change} in {asked.titles(self.places)} {does} {counted(len(units), 'unit')}{_worth(amount, len(units))}."
        no_way = "No way was found" if stopped else "There is no way"
        places = f"{asked.k} or fewer places" if asked.k > 1 else "one place"
        return f"{no_way}{asked.among} to {verb} a unit by {'setting' if self.value else 'clearing'} {self.marker} in {places}."

    def _marking(self) -> Marking:
        return Marking(f"{'set' if self.value else 'clear'} {self.marker}", self.places.ravel())


@dataclass(frozen=True, eq=False)
class Repair(_MarkerChange):
    """The marker takes `value` in `places`, which are flat indices, or [n, 2] of them for hexsides.

    `restored` are unit indices, and `gain` is the rise in count. `proven` and `stopped` are as in a `Cut`.
    """

    gain: int
    restored: Indices
    proven: bool
    stopped: str | None

    def lines(self) -> Iterator[str]:
        yield self._heading(self.stopped, "restore", "restores", self.restored, self.gain)
        yield from self._verdict(self.stopped, len(self.places) > 0, self.restored)

    def markings(self) -> list[Marking]:
        return [self._marking(), Marking("would be restored", self.restored, are_units=True)]


@dataclass(frozen=True, eq=False)
class Damage(_MarkerChange):
    """The opposite of a `Repair`. `loss`, `victims`, `proven` and `stopped` are as in a `Cut`."""

    loss: int
    victims: Indices
    proven: bool
    stopped: str | None

    def lines(self) -> Iterator[str]:
        yield self._heading(self.stopped, "cut off", "cuts off", self.victims, self.loss)
        yield from self._verdict(self.stopped, len(self.places) > 0, self.victims)

    def markings(self) -> list[Marking]:
        return [self._marking(), Marking("would be cut off", self.victims, are_units=True)]


def _changes(restored: Indices, victims: Indices) -> list[Marking]:
    return [
        Marking("would be restored", restored, are_units=True),
        Marking("would be cut off", victims, are_units=True),
    ]


@dataclass(frozen=True, eq=False)
class Placement(Answer):
    """Each of `units` moves to its entry in `hexes`. A unit whose move would add nothing stays, and is left out.

    `gain` is the rise in count, which brings `restored` into supply and may cost that of some `victims`.
    """

    units: Indices
    hexes: Indices
    gain: int
    restored: Indices
    victims: Indices
    proven: bool
    stopped: str | None

    def _moves(self) -> Iterator[tuple[str, Indices]]:
        return zip(self.question.names(self.units), self.hexes[:, None], strict=True)

    def lines(self) -> Iterator[str]:
        asked = self.question
        if moves := ", ".join(f"{name} to {asked.titles(hex)}" for name, hex in self._moves()):
            cost = f", and cuts off {', '.join(asked.names(self.victims))}" if len(self.victims) else ""
            worth = _worth(self.gain, len(self.restored) - len(self.victims))
            yield f"Moving {moves} restores {counted(len(self.restored), 'unit')}{cost}{worth}."
        else:
            yield f"{'No move was found' if self.stopped else 'There is no move'}{asked.among} that gains anything."
        yield from self._verdict(self.stopped, bool(moves), self.restored)

    def markings(self) -> list[Marking]:
        moves = (Marking(f"move {name} here", hex) for name, hex in self._moves())
        return [*moves, *_changes(self.restored, self.victims)]


@dataclass(frozen=True, eq=False)
class Advance(Answer):
    """How far one `unit` can go and be in supply there: to `hex`, for `cost` points, along `route`.

    `hex` is -1 and `route` is empty if it would be in supply nowhere. The move may leave other units, `victims`, cut off.
    """

    unit: int
    hex: int
    cost: float
    route: Indices
    restored: Indices
    victims: Indices

    def lines(self) -> Iterator[str]:
        asked, name = self.question, self.question.ids[self.unit]
        if self.hex < 0:
            yield f"{name} can reach no hex{asked.among} where it would be in supply."
            return
        if len(self.route) == 1:
            yield f"{name} is in supply at {asked.grid.titled(self.hex)}, and can do no better{asked.among} than to stay."
            return
        yield f"{name} can go to {asked.grid.titled(self.hex)} for {counted(f'{self.cost:g}', 'point')}, and be in supply."
        yield f"  {' '.join(asked.grid.label(self.route))}"
        if len(self.victims):
            yield f"That cuts off {', '.join(asked.names(self.victims))}."

    def markings(self) -> list[Marking]:
        route = Marking(f"the route of {self.question.ids[self.unit]}", self.route[1:])
        return [route, *_changes(self.restored, self.victims)]
