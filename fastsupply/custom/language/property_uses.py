"""A property that the rules use only as a flag, or only as a number, should spell one for every unit that has it."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto

from fastsupply.board.units import Units
from fastsupply.custom.language.arithmetic import FLAGS, ORDERS, in_words, number_in
from fastsupply.custom.language.expressions import Expression, Kind, Op, reachable
from fastsupply.custom.language.rulebook import Rulebook
from fastsupply.errors import ScenarioError, fold, shown


class Need(Enum):
    """What an expression's value is read as."""

    FLAG = auto()
    NUMBER = auto()
    NUMBER_OR_FLAG = auto()  # it is tested for equality with a number, and true equals 1
    ANY = auto()


Use = tuple[Expression, Need]
_COMPARED = {frozenset({Kind.VALUE, Kind.FLAG}): Need.FLAG, frozenset({Kind.VALUE, Kind.NUMBER}): Need.NUMBER_OR_FLAG}


def _whole_expressions(book: Rulebook) -> Iterator[Use]:
    tests = [book.supplied, book.needs, book.removal, *book.grades.values()]
    tests += (steps for table in book.tables.values() for steps, _ in table.enter + table.cross + table.along)
    yield from ((each, Need.ANY) for each in book.settings.values())
    for leg in book.legs.values():
        tests += filter(None, [leg.start, leg.relay, leg.blocked, leg.stops, leg.steps, leg.links])
        yield from ((each, Need.ANY) for each in leg.serves or ())
        if leg.limit is not None:
            yield leg.limit, Need.NUMBER
    yield from ((test, Need.FLAG) for test in tests)


def _parts(expression: Expression, wanted: Need) -> list[Use]:
    op, parts = expression.op, expression.parts
    if op is Op.IF:
        return [(parts[0], Need.FLAG), (parts[1], wanted), (parts[2], wanted)]
    if op in (Op.FRIEND, Op.ENEMY):
        return list(zip(parts, (Need.FLAG, Need.NUMBER, Need.NUMBER), strict=False))
    if op is Op.TRUTH:
        wanted = Need.FLAG
    elif op is Op.ARITHMETIC or (op is Op.COMPARE and expression.value in ORDERS):
        wanted = Need.NUMBER
    elif op in (Op.COMPARE, Op.AMONG):
        wanted = _COMPARED.get(frozenset(part.kind for part in parts), Need.ANY)
    elif op is not Op.DEFINED:
        wanted = Need.ANY
    return [(part, wanted) for part in parts]


def _uses(book: Rulebook) -> dict[str, dict[Need, str]]:
    """By each property's folded name: all that it is read as, and a key of the rules that reads it so."""
    keys = {mention.property: mention.key for mention in book.mentions}
    uses: dict[str, dict[Need, str]] = defaultdict(dict)
    for expression, kind in reachable(_whole_expressions(book), lambda use: _parts(*use)):
        if expression in keys:
            uses[expression.value][kind] = keys[expression]
    return uses


def _fault(cell: str | bool, kinds: dict[Need, str], is_from_csv: bool) -> str | None:
    """Any number serves as a flag. A CSV file has no types, so its yes and no count as text here."""
    if isinstance(cell, str) and number_in(cell) is not None:
        return None
    if kinds.keys() == {Need.NUMBER_OR_FLAG}:
        if isinstance(cell, bool) or fold(cell) in FLAGS:
            return None
        return (
            f"{in_words(cell)} is not a number, and {kinds[Need.NUMBER_OR_FLAG]} compares it only with numbers;"
            " if the property may be text, put those numbers in quotes"
        )
    if Need.FLAG not in kinds and (isinstance(cell, str) or is_from_csv):
        return f"{in_words(cell)} is not a number, and {kinds[Need.NUMBER]} uses it as one"
    if isinstance(cell, str) and cell and fold(cell) not in FLAGS:
        advice = "write true or false, or yes or no"
        return f"{in_words(cell)} is not a flag, and {kinds[Need.FLAG]} uses it as one; {advice}"
    return None


def check_property_values(book: Rulebook, units: Units) -> Iterator[str]:
    """Refuse a CSV file's cell that does not spell what the rules need, and yield a warning for any other such value.

    TOML and Python have real flags and numbers, so their text is meant as text: `hq = "I Corps"` is set.
    """
    uses = _uses(book)
    for name, cells in units.properties.items():
        kinds = uses.get(fold(name))
        if not kinds or Need.ANY in kinds:
            continue
        warnings = []
        for unit, cell in enumerate(cells):
            line = units.csv_line(unit, name)
            if isinstance(cell, str | bool) and (fault := _fault(cell, kinds, line is not None)):
                message = f"unit {shown(units.id[unit])}: {name}: {fault}"
                if line is not None:
                    raise ScenarioError(f"{line}: {message}")
                warnings.append(message)
        yield from warnings[:1]
