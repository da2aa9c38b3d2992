"""A rule set as its author wrote it. It knows no map: a scenario checks its names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, fields
from types import MappingProxyType
from typing import Any, TypeVar

from fastsupply.board.names import check_name
from fastsupply.checks import by_key, choose, instance, keyed, listed, optional_table
from fastsupply.custom.language import limits
from fastsupply.custom.language.arithmetic import Written, written
from fastsupply.custom.language.limits import at_most
from fastsupply.errors import ScenarioError, fold, located, shown
from fastsupply.values import Value

Entry = TypeVar("Entry")
COST_PARTS = ("enter", "cross", "along")


@dataclass(frozen=True)
class Leg:
    """One stretch of a supply line. Its fields are the keys of a leg in a file, with `from_` in place of `from`."""

    name: str
    _: KW_ONLY
    from_: Any = None
    relay: Any = None
    steps: Any = True
    costs: str | None = None
    limit: Any = None
    direction: str = "outward"
    blocked: Any = "blocked"
    stops: Any = False
    serves: str | None = None
    exempt: str | None = None
    after: str | None = None
    links: Any = False


@dataclass(frozen=True)
class Grade:
    """A label for the units that pass the test `when`, but did not pass the test of any earlier grade."""

    name: str
    when: Any


LEG_KEYS = {field.name.rstrip("_"): field for field in fields(Leg)}


def place_of(key: str, number: int, name: object) -> str:
    return f"supply.{key} #{number} ({shown(name)})"


def distinct_names(what: str, given: Any, most: int) -> tuple[str, ...]:
    """A list of names, of which no two are alike."""
    names: dict[str, str] = {}
    for name in listed(what, given, most):
        with located(what):
            check_name("a name", name)
            if fold(name) in names:
                raise ScenarioError(f"{shown(name)} is defined twice")
        names[fold(name)] = str(name)
    return tuple(names.values())


def by_name(what: str, given: Any, most: int, check: Callable[[Any], Entry]) -> Mapping[str, Entry]:
    distinct_names(what, optional_table(what, given), most)
    return MappingProxyType(by_key(what, given, str, check))


class _Expressions:
    """Puts each expression in the form that it would have after being saved and loaded, and adds up their lengths."""

    def __init__(self) -> None:
        self._length = 0

    def one(self, given: Any) -> Written:
        expression = written(given)
        at_most("the length of the expression", len(str(expression)), limits.MAX_LENGTH)
        self._length += len(str(expression))
        at_most("the length of all the expressions", self._length, limits.MAX_TOTAL_LENGTH)
        return expression

    def leg(self, leg: Leg, place: str, tables: Mapping[str, Any], legs: list[str]) -> Leg:
        values: dict[str, Any] = {}
        choices = {
            "costs": ("cost table", tables),
            "direction": ("direction", ("outward", "inward")),
            "exempt": ("end", ("start", "end", "both")),
            "after": ("leg", legs),
        }
        for key, field in LEG_KEYS.items():
            with located(f"{place}.{key}"):
                if (value := getattr(leg, field.name)) is None:
                    continue
                if key in choices:
                    value = choose(choices[key][0], value, choices[key][1])
                values[field.name] = value if key == "name" or key in choices else self.one(value)
        return Leg(**values)

    def prices(self, given: Any) -> Mapping[str, Written]:
        at_most("the number of keys", len(instance("it", given, Mapping)), limits.MAX_COST_KEYS)
        prices = {}
        for steps, price in given.items():
            instance("a key", steps, str)
            with located(shown(steps)):
                prices[str(self.one(steps))] = self.one(price)
        return MappingProxyType(prices)

    def table(self, given: Any) -> Mapping[str, Any]:
        return keyed(given, {"default": self.one, **dict.fromkeys(COST_PARTS, self.prices)})

    def turn(self, given: Any) -> Mapping[str, Any]:
        def settings(table: Any) -> Mapping[str, Written]:
            distinct_names("its keys", instance("it", table, Mapping), limits.MAX_PROPERTIES)
            for name in (name for name in table if fold(name) in ("id", "side", "hex", "self")):
                advice = "; `remove` takes a unit off the map" if fold(name) == "hex" else ""
                raise ScenarioError(f"{shown(name)} cannot be set, as combat, zoc and any property can{advice}")
            for name in (name for name in table if fold(name).partition(".")[0] == "unit"):
                raise ScenarioError(f"{shown(name)}: write just the property's name, without unit. before it")
            return keyed(table, dict.fromkeys(table, self.one))

        return keyed(given, {"set": settings, "remove": self.one})


def _records(key: str, given: Any, kind: type[Any], most: int) -> list[tuple[Any, str]]:
    records = listed(f"supply.{key}", given, most)
    for number, record in enumerate(records, 1):
        instance(f"supply.{key} #{number}", record, kind)
    distinct_names(f"supply.{key}", [record.name for record in records], most)
    return [(record, place_of(key, number, record.name)) for number, record in enumerate(records, 1)]


class Rules(Value):
    """How supply is traced, as in the `[supply]` table of a file. docs/custom-reference.md describes the language.

    `costs` is a dict of tables by name. Each table is a dict with any of `enter`, `cross`, `along` and `default`.
    `turn` is a dict with `set`, which is a dict of expressions by property, or `remove`, or both.
    """

    legs: tuple[Leg, ...]
    supplied: Written | None
    needs: Written | None
    costs: Mapping[str, Mapping[str, Any]]
    define: Mapping[str, Written]
    grades: tuple[Grade, ...]
    weathers: tuple[str, ...]
    turn: Mapping[str, Any]
    origin = ""  # the file of their own that they were read from, for messages
    last_checked: Any = None  # kept by `checked_rules`

    def __init__(
        self,
        legs: Iterable[Leg] = (),
        *,
        supplied: Any = None,
        needs: Any = None,
        costs: Mapping[str, Mapping[str, Any]] | None = None,
        define: Mapping[str, Any] | None = None,
        grades: Iterable[Grade] = (),
        weathers: Iterable[str] = (),
        turn: Mapping[str, Any] | None = None,
    ) -> None:
        expressions = _Expressions()
        tables = by_name("supply.costs", costs, limits.MAX_COST_TABLES, expressions.table)
        if not (placed := _records("legs", legs, Leg, limits.MAX_LEGS)) and supplied is None:
            raise ScenarioError(
                "supply.legs: there must be at least one leg, which needs only a name, or else `supplied`"
            )
        with located("supply.turn"):
            self.initialise(turn=expressions.turn({} if turn is None else turn))
        names = [leg.name for leg, _ in placed]
        checked_grades = []
        for grade, place in _records("grades", grades, Grade, limits.MAX_GRADES):
            with located(f"{place}.when"):
                checked_grades.append(Grade(str(grade.name), expressions.one(grade.when)))
        with located("supply.supplied"):
            self.initialise(supplied=None if supplied is None else expressions.one(supplied))
        with located("supply.needs"):
            self.initialise(needs=None if needs is None else expressions.one(needs))
        self.initialise(
            legs=tuple(expressions.leg(leg, place, tables, names) for leg, place in placed),
            costs=tables,
            define=by_name("supply.define", define, limits.MAX_DEFINITIONS, expressions.one),
            grades=tuple(checked_grades),
            weathers=distinct_names("supply.weathers", weathers, limits.MAX_WEATHERS),
        )

    def __repr__(self) -> str:
        return f"<Rules: {', '.join(leg.name for leg in self.legs)}>"
