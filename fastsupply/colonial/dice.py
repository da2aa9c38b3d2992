"""The allotment's dice, and a player's own rolls."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import in_order, whole_number
from fastsupply.colonial.records import DICE
from fastsupply.errors import ScenarioError

if TYPE_CHECKING:
    from fastsupply.colonial.scenario import Scenario

MOST_FACES = 999
MOST_ROLLS = 10_000_000
Die = Callable[[int, str], int]  # takes the faces, and what the roll is for


def seeded_die(seed: int) -> Die:
    stream = random.Random(seed)
    return lambda faces, purpose: 1 + int(faces * stream.random())


class OwnRolls:
    def __init__(self, rolls: Any) -> None:
        given = enumerate(in_order("rolls", rolls, MOST_ROLLS), 1)
        self._rolls, self._used = [whole_number(f"roll #{number}", roll, 1, MOST_FACES) for number, roll in given], 0

    def take(self, faces: int, purpose: str) -> int:
        if self._used == len(self._rolls):
            raise ScenarioError(f"the {self._used} rolls given are too few: the next is a d{faces} for {purpose}")
        roll, self._used = self._rolls[self._used], self._used + 1
        if roll > faces:
            raise ScenarioError(f"roll #{self._used} is {roll}, but it is a d{faces} for {purpose}")
        return roll

    def unused(self) -> list[int]:
        return self._rolls[self._used :]

    def finish(self) -> None:
        if self.unused():
            raise ScenarioError(f"{len(self._rolls)} rolls were given, and only {self._used} are needed")


@dataclass(frozen=True)
class Allotment:
    """A side's weekly points, which are `fixed` plus the sum of so many `dice`."""

    side: str
    written: str
    fixed: Fraction
    dice: int = 0
    faces: int = 1

    @classmethod
    def by_side(cls, scenario: "Scenario") -> dict[str, "Allotment"]:
        """The allotment of each side that has stores, in the order in which the sides roll."""
        found = {}
        for side in (side for side in scenario.sides if side in scenario.stores):
            given = scenario.stores[side].allotment
            if isinstance(given, str) and (match := DICE.fullmatch(given)):
                found[side] = cls(side, given, Fraction(match[3] or 0), int(match[1] or 1), int(match[2]))
            else:
                found[side] = cls(side, str(given), Fraction(given))
        return found

    @property
    def most(self) -> Fraction:
        return self.fixed + self.dice * self.faces

    def roll(self, die: Die) -> tuple[Fraction, str]:
        """Roll the dice, and return the points with a description of the roll."""
        rolls = [die(self.faces, f"the allotment of {self.side}") for _ in range(self.dice)]
        return self.fixed + sum(rolls), f" ({self.written} rolls {', '.join(map(str, rolls))})" * bool(rolls)

    def chances(self) -> NDArray[np.float64]:
        """At index n, the chance that the roll is within n points of `most`."""
        at_most = np.ones(1)
        for _ in range(self.dice):
            sums = np.cumsum(np.append(at_most, np.ones(self.faces - 1)))
            at_most = (sums - np.append(np.zeros(self.faces), sums)[: len(sums)]) / self.faces
        return np.maximum.accumulate(at_most)
