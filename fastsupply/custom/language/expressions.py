"""Expressions whose names and kinds are known. Each keeps the words in which it was written."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum, Flag, auto
from functools import reduce
from operator import or_
from typing import Any

from fastsupply.errors import ScenarioError, escaped, shown


class Kind(Enum):
    FLAG = "a flag"
    NUMBER = "a number"
    TEXT = "text"
    VALUE = "a value"  # any of those three, as a unit's property may be
    HEXES = "hexes"
    STEPS = "steps"


class Uses(Flag):
    """What an expression depends on, beside the map, markers and legs."""

    NOTHING = 0
    SIDE = auto()
    WEATHER = auto()
    UNIT = auto()  # the properties of the unit being tested
    PLACE = auto()  # where that unit stands
    POSITION = auto()  # `friend` or `enemy`


class Op(Enum):
    """What an expression does. The comments say what its `value` and `parts` hold."""

    CONSTANT = auto()  # the value
    SIDE = auto()
    WEATHER = auto()
    PROPERTY = auto()  # its folded name
    DEFINED = auto()  # the name; the definition
    TERRAIN = auto()  # the name, as for the next seven
    PLACE = auto()
    LINK = auto()
    MARKER = auto()
    ROUTE = auto()
    HEXSIDE = auto()
    HEXSIDE_MARKER = auto()
    LEG = auto()
    SOURCE = auto()
    # A test, and perhaps how much is enough and what each unit adds. Once settled, the value is instead how much is
    # enough, and the bytes of a number for each unit of the roster.
    FRIEND = auto()
    ENEMY = auto()
    NEAR = auto()  # hexes, a distance, steps, links
    BESIDE = auto()  # hexes, and how many
    BETWEEN = auto()
    FLANKED = auto()
    ON = auto()
    ANY = auto()
    INTO = auto()
    OUT_OF = auto()
    COST = auto()  # the leg's name
    WITHIN = auto()  # only once settled: (leg, points, whether the cost must be less than that)
    TRUTH = auto()  # a value, read as a flag
    NOT = auto()
    AND = auto()
    OR = auto()
    IF = auto()  # the condition, then the two branches
    COMPARE = auto()  # the sign; two parts
    AMONG = auto()  # a value, then those that it may equal
    ARITHMETIC = auto()  # the sign; two parts


def reachable(starts: Iterable[Any], following: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """Walk a graph depth first, and yield each node once. It uses no recursion, since expressions may be deep."""
    stack, seen = list(starts), set()
    while stack:
        if (node := stack.pop()) not in seen:
            seen.add(node)
            yield node
            stack += following(node)


class Expression:
    """One node of an expression. Nodes are compared by identity.

    All that name a definition share its node, so a definition that is used many times takes no more room.
    """

    __slots__ = ("depth", "kind", "legs", "op", "parts", "properties", "size", "uses", "value", "words")

    def __init__(
        self, op: Op, kind: Kind, words: str, *parts: "Expression", value: Any = None, uses: Uses = Uses.NOTHING
    ) -> None:
        self.op, self.kind, self.parts, self.value = op, kind, parts, value
        self.words = words if words.isprintable() else escaped(words)  # they are quoted on terminals
        self.uses: Uses = reduce(or_, {part.uses for part in parts}, uses)
        self.properties: frozenset[str] = frozenset().union(*(part.properties for part in parts))
        self.legs: frozenset[str] = frozenset().union(*(part.legs for part in parts))
        self.depth: int = 1 + max((part.depth for part in parts), default=0)
        self.size: int = 1 + sum(part.size for part in parts)  # with its definitions written out
        if op is Op.PROPERTY:
            self.properties = frozenset([value])
        elif op in (Op.LEG, Op.COST, Op.WITHIN):
            self.legs = frozenset([value[0] if op is Op.WITHIN else value])
        elif op in (Op.FRIEND, Op.ENEMY):
            self.uses, self.properties = self.uses & ~Uses.UNIT | Uses.POSITION, frozenset()

    @property
    def is_about_unit(self) -> bool:
        return bool(self.uses & (Uses.UNIT | Uses.PLACE))

    @property
    def is_constant(self) -> bool:
        return self.op is Op.CONSTANT

    def mentions(self, *ops: Op) -> bool:
        return self.op in ops or any(part.mentions(*ops) for part in self.parts)

    def walk(self) -> set["Expression"]:
        """This expression and all of its parts, with its definitions written out."""
        return set(reachable([self], lambda each: each.parts))

    def mistake(self, cause: object) -> ScenarioError:
        return ScenarioError(f"{shown(self.words)}: {cause}")

    def __repr__(self) -> str:
        return f"<{self.op.name} {self.words!r}: {self.kind.value}>"


def changeable_names(expressions: Iterable[Expression]) -> set[str]:
    """The names among these expressions that an event can change: those of markers, and `source`."""
    changeable = (Op.MARKER, Op.HEXSIDE_MARKER, Op.SOURCE)
    return {each.value or "source" for each in expressions if each.op in changeable}
