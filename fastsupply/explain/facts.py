"""What an explanation is made of. Its text, its JSON and its picture all come from these."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, is_dataclass
from itertools import chain, groupby
from typing import Any, ClassVar, Self

from fastsupply.values import Printed

_MEMBERS = ("unit", "hex", "supplied", "via", "path", "legs", "notes", "causes", "blockers", "facts", "remedies")


class Fact(str):
    """One statement, or one action of a remedy. It is its own text, so it can be printed or searched like a string.

    `hexes` are labels, and `units` are ids. If it is about hexsides, each two `hexes` are the banks of one. `name` is the
    marker or the leg that it speaks of, or None. `causes` are the facts that explain this one.
    """

    kind: str
    hexes: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    name: str | None = None
    cost: float | None = None
    limit: float | None = None
    causes: tuple["Fact", ...] = ()
    text = property(str.__str__)  # as a plain string
    # The text of a "leg" is its heading and then its places, which a page folds away if they are many.
    heading: str = ""
    places: tuple[str, ...] = ()

    def __new__(cls, text: str, kind: str = "note", **details: Any) -> Self:
        fact = super().__new__(cls, text)
        fact.__dict__.update(details, kind=kind)
        return fact

    def because(self, causes: Iterable["Fact"]) -> "Fact":
        return Fact(self, **dict[str, Any](vars(self), causes=tuple(causes)))

    def lines(self, indent: str = "") -> Iterator[str]:
        """Its text, and under that its causes, indented."""
        yield indent + self if indent else self
        for cause in self.causes:
            yield from cause.lines(indent + "  ")

    def walk(self) -> Iterator["Fact"]:
        """This fact and all that lie under it."""
        return chain([self], *(cause.walk() for cause in self.causes))

    def to_dict(self) -> dict[str, Any]:
        keys = ("kind", "text", "hexes", "units", "name", "cost", "limit", "causes")
        return {key: _plain(getattr(self, key)) for key in keys}


def merged(facts: Iterable[Fact]) -> tuple[Fact, ...]:
    """Each fact once, with the causes of all its copies."""
    copies: dict[Fact, list[Fact]] = {}
    for fact in facts:
        copies.setdefault(fact, []).extend(fact.causes)
    return tuple(fact.because(merged(causes)) if causes else fact for fact, causes in copies.items())


@dataclass(frozen=True)
class Stretch:
    """One leg's part of a path, from its start outward. `leg` is "near" or "any" where that call joins two legs."""

    leg: str
    hexes: tuple[str, ...]
    cost: float
    limit: float | None = None
    relay: str | None = None


def _joined(parts: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """The places of parts that follow one another. Where two meet, the place is there once."""
    return tuple(place for place, _ in groupby(chain.from_iterable(parts)))


def _plain(value: Any) -> Any:
    if isinstance(value, Fact):
        return value.to_dict()
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, tuple) else value


@dataclass(frozen=True, kw_only=True)
class Explanation(Printed):
    """Why a unit is in supply, or why it is not. `unit` is an id, and hexes are labels.

    Each of `remedies` is some actions that together restore supply. `blockers` are the enemies on the path that would be
    easiest to open.
    """

    unit: str
    hex: str | None
    supplied: bool
    via: str | None = None
    place: str | None = None  # the name of its hex, if that has one
    facts: tuple[Fact, ...] = ()
    remedies: tuple[tuple[Fact, ...], ...] = ()
    blockers: tuple[str, ...] = ()
    stretches: tuple[Stretch, ...] = ()
    own_members: ClassVar[tuple[str, ...]] = ()  # a game's additions to `to_dict`

    @property
    def legs(self) -> Any:
        """The parts of the path, from the source outward."""
        return self.stretches

    @property
    def path(self) -> tuple[str, ...]:
        """The places from the source to the unit: labels, or hexsides as `a/b`. It is empty if the unit traces none."""
        ends = (fact.hexes for fact in self.facts if fact.kind == "at-source")
        return _joined(chain(ends, (stretch.hexes for stretch in self.stretches)))

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(fact.text for fact in self.facts if fact.kind == "note")

    @property
    def causes(self) -> tuple[str, ...]:
        """Why the unit is cut off, as lines of text. A relay's own causes are indented under it."""
        return () if self.supplied else self.lines_of(fact for fact in self.facts if fact.kind != "note")

    @staticmethod
    def lines_of(facts: Iterable[Fact]) -> tuple[str, ...]:
        return tuple(str(line) for fact in facts for line in fact.lines())

    def verdict(self) -> str:
        return "is in supply" if self.supplied else "is out of supply"

    def to_dict(self) -> dict[str, Any]:
        """Plain dicts and lists, as `fastsupply explain --json` prints them."""
        return {
            name: _plain(getattr(self, name))
            for name in (*_MEMBERS, *self.own_members, *(["place"] if self.place else []))
        }

    def lines(self) -> list[str]:
        """A heading, and the lines that are printed under it. A line that shows a top-level fact is that `Fact`."""
        subject = f"{self.unit} at {self.hex}" if self.hex else self.unit
        subject += f" ({self.place})" if self.place else ""
        if self.facts and self.facts[0].kind == "exempt":
            return [f"{subject}: {self.facts[0]}"]
        remedies = [f"{'or' if number else 'remedy'}: {'; '.join(each)}" for number, each in enumerate(self.remedies)]
        return [f"{subject} {self.verdict()}", *(line for fact in self.facts for line in fact.lines()), *remedies]

    def __str__(self) -> str:
        return "\n  ".join(self.lines())


class RouteExplanation(Explanation):
    @property
    def legs(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """Pairs of a mode of travel and its places, from the source outward."""
        runs = groupby((stretch for stretch in self.stretches if len(stretch.hexes) > 1), lambda stretch: stretch.leg)
        return tuple((mode, _joined(stretch.hexes for stretch in run)) for mode, run in runs)
