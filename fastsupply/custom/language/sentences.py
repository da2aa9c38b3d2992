"""A rule set read back in plain sentences. Each phrase follows a subject: a hex, a step or a unit."""

from collections.abc import Iterator

from fastsupply.custom.language.arithmetic import in_words
from fastsupply.custom.language.expressions import Expression, Kind, Op
from fastsupply.custom.language.kinds import GRADE, SUPPLIED
from fastsupply.custom.language.names import BUILT_IN
from fastsupply.custom.language.rulebook import CostTable, LegRule, Rulebook
from fastsupply.errors import fold
from fastsupply.wording import enumerated

# For each, the words that say that it holds, and those that deny it.
_VERBS = {
    Op.TERRAIN: ("is {}", "is not {}"),
    Op.PLACE: ("is {}", "is not {}"),
    Op.LINK: ("is a link of the kind {}", "is no link of the kind {}"),
    Op.MARKER: ("is marked {}", "is not marked {}"),
    Op.LEG: ("is reached by {}", "is not reached by {}"),
    Op.SOURCE: ("is a source", "is not a source"),
    Op.ROUTE: ("follows {}", "does not follow {}"),
    Op.HEXSIDE: ("crosses {}", "does not cross {}"),
    Op.HEXSIDE_MARKER: ("crosses a hexside marked {}", "crosses no hexside marked {}"),
    Op.DEFINED: ("counts as {}", "does not count as {}"),
}
_SIGNS = {
    "==": ("is", "is not"),
    "!=": ("is not", "is"),
    "<": ("is less than", "is not less than"),
    "<=": ("is at most", "is not at most"),
    ">": ("is more than", "is not more than"),
    ">=": ("is at least", "is not at least"),
}
_OPERATIONS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by"}


def _is(expression: Expression, flag: bool) -> bool:
    return expression.is_constant and expression.value is flag


def value(expression: Expression) -> str:
    """A number, text or property, as a noun."""
    parts = expression.parts
    match expression.op:
        case Op.CONSTANT:
            return in_words(expression.value)
        case Op.SIDE | Op.WEATHER:
            return f"the {expression.op.name.lower()}"
        case Op.PROPERTY if expression.value == GRADE:
            return "its grade"
        case Op.PROPERTY if expression.value != SUPPLIED:
            return f"its {expression.words.partition('.')[2].strip()}"
        case Op.COST:
            return f"the cost of {expression.value} to its hex"
        case Op.IF if expression.kind is not Kind.FLAG:
            return f"{_operand(parts[1])} if {_clause(parts[0])}, and otherwise {value(parts[2])}"
        case Op.ARITHMETIC if all(part.is_constant for part in parts):
            return expression.words
        case Op.ARITHMETIC:
            return f"{_operand(parts[0])} {_OPERATIONS[expression.value]} {_operand(parts[1])}"
    return expression.value if expression.op is Op.DEFINED else f"whether {_clause(expression)}"


def _operand(expression: Expression) -> str:
    is_simple = expression.op is Op.DEFINED or all(part.is_constant for part in expression.parts)
    return value(expression) if is_simple else f"({value(expression)})"


def _clause(flag: Expression, denied: bool = False) -> str:
    """A whole clause, in which "it" is a unit."""
    parts, no = flag.parts, "not " if denied else ""
    if flag.kind is Kind.HEXES:
        return f"its hex {_grouped(flag, denied)}"
    match flag.op:
        case Op.CONSTANT:
            return in_words(flag.value != denied)
        case Op.NOT:
            return _clause(parts[0], not denied)
        case Op.COMPARE:
            left, right = (_operand(part) if part.op is Op.IF else value(part) for part in parts)
            return f"{left} {_SIGNS[flag.value][denied]} {right}"
        case Op.AMONG:
            options = enumerated(list(map(value, parts[1:])), "or") or "nothing"
            return f"{_operand(parts[0])} is {no}{options}"
        case Op.PROPERTY if flag.value == SUPPLIED:
            return f"it is {no}in supply"
        case Op.PROPERTY if flag.value == "combat":
            return f"it is {no}a combat unit"
        case Op.PROPERTY:
            return f"it has {'no' if denied else 'a'} zone of control"
        case Op.TRUTH:
            return f"{_operand(parts[0])} is {no}set"
        case Op.DEFINED:
            return f"{flag.value} {'does not hold' if denied else 'holds'}"
        case Op.IF:
            first, second = (_grouped_clause(part, denied) for part in parts[1:])
            return f"if {_grouped_clause(parts[0])} then {first}, and otherwise {second}"
    return f" {_conjunction(flag, denied)} ".join(_grouped_clause(part, denied) for part in parts)


def _conjunction(expression: Expression, denied: bool) -> str:
    return "and" if (expression.op is Op.AND) != denied else "or"


def _is_compound(expression: Expression) -> bool:
    """Whether its words must be grouped, so that they do not run into those that follow."""
    if expression.op in (Op.NOT, Op.INTO, Op.OUT_OF):
        return _is_compound(expression.parts[0])
    return expression.op in (Op.AND, Op.OR, Op.IF, Op.NEAR, Op.ON, Op.ANY, Op.BESIDE, Op.BETWEEN, Op.FLANKED)


def _grouped_clause(flag: Expression, denied: bool = False) -> str:
    return f"({_clause(flag, denied)})" if flag.kind is Kind.FLAG and _is_compound(flag) else _clause(flag, denied)


def _grouped(expression: Expression, denied: bool = False) -> str:
    return f"({phrase(expression, denied)})" if _is_compound(expression) else phrase(expression, denied)


def phrase(expression: Expression, denied: bool = False) -> str:
    """The words that follow "a hex that" or "a step that"."""
    op, parts, no = expression.op, expression.parts, "not " if denied else ""
    if expression.kind is Kind.FLAG:
        if expression.is_constant:
            return "is any at all" if expression.value != denied else "is none at all"
        return f"is any at all, provided that {_clause(expression, denied)}"
    if op in _VERBS:
        return _VERBS[op][denied].format(expression.value)
    match op:
        case Op.NOT:
            return phrase(parts[0], not denied)
        case Op.FRIEND | Op.ENEMY if parts[1:]:
            units = f"{'friendly' if op is Op.FRIEND else 'enemy'} units" + (
                "" if _is(parts[0], True) else f" (where {_clause(parts[0])})"
            )
            amount = f"{'less than' if denied else 'at least'} {_operand(parts[1])}"
            return (
                f"holds {amount} {units}"
                if parts[2].words == "1"
                else f"holds {units} that add up to {amount}, each by {_operand(parts[2])}"
            )
        case Op.BESIDE:
            amount = f"{'fewer than' if denied else 'at least'} {_operand(parts[1])}"
            return f"has {amount} of its neighbours such that each {_grouped(parts[0])}"
        case Op.BETWEEN:
            return f"is {no}between two opposite neighbours, each of which {_grouped(parts[0])}"
        case Op.FLANKED:
            return f"{'does not cross' if denied else 'crosses'} a hexside that has at both ends a hex that {_grouped(parts[0])}"
        case Op.FRIEND | Op.ENEMY:
            whose = ("a friendly", "no friendly") if op is Op.FRIEND else ("an enemy", "no enemy")
            return f"holds {whose[denied]} unit" + ("" if _is(parts[0], True) else f" (where {_clause(parts[0])})")
        case Op.NEAR:
            distance = "1 step" if parts[1].words == "1" else f"{_operand(parts[1])} steps"
            across = "" if _is(parts[2], True) else f", by steps each of which {_grouped(parts[2])}"
            links = "" if _is(parts[3], False) else f", or by links each of which {_grouped(parts[3])}"
            return f"is {no}within {distance} of a hex that {_grouped(parts[0])}{across}{links}"
        case Op.ON:
            return f"is {no}at an end of a step that {phrase(parts[0])}"
        case Op.ANY:
            return f"lies on a map where {'no' if denied else 'some'} hex {phrase(parts[0])}"
        case Op.INTO | Op.OUT_OF:
            return f"{'enters' if op is Op.INTO else 'leaves'} a hex that {phrase(parts[0], denied)}"
        case Op.IF:
            condition = _clause(parts[0]) if parts[0].kind is Kind.FLAG else f"it {_grouped(parts[0])}"
            return f"{_grouped(parts[1], denied)} if {condition}, and otherwise {_grouped(parts[2], denied)}"
    word = _conjunction(expression, denied)
    sets = f" {word} ".join(_grouped(part, denied) for part in parts if part.kind is not Kind.FLAG)
    flags = f" {word} ".join(_grouped_clause(part, denied) for part in parts if part.kind is Kind.FLAG)
    return f"{sets}, {'provided that' if word == 'and' else 'or else'} {flags}" if flags else sets


def _leg(leg: LegRule) -> Iterator[str]:
    if leg.start.kind is Kind.FLAG and leg.start.is_about_unit:
        yield f"It starts at a relay {_test(leg.start)}."
    else:
        yield "It starts in every hex." if _is(leg.start, True) else f"It starts in each hex that {phrase(leg.start)}."
    if leg.after:
        yield f"Each start begins at what {leg.after} has cost there, so the two share one allowance."
    if leg.relay is not None:
        test = "" if _is(leg.relay, True) else f" where {_clause(leg.relay)}"
        yield f"A start must hold a relay, which is a friendly unit{test}."
    if leg.serves:
        own, theirs = (value(each).removeprefix("its ") for each in leg.serves)
        yield f"For a given unit, it starts only from a relay whose {theirs} is that unit's {own}."
    if _is(leg.steps, False):
        yield "It takes no step across a hexside."
    else:
        yield "It may take any step." if _is(leg.steps, True) else f"It takes only a step that {phrase(leg.steps)}."
    if not _is(leg.links, False):
        yield "It may take any link." if _is(leg.links, True) else f"It may take a link that {phrase(leg.links)}."
    yield "Each step costs 1." if leg.costs is None else f"Steps cost what the table {leg.costs} says."
    if leg.inward:
        yield "Each step is judged as if it were walked towards the start."
    if leg.limit is None:
        yield "It may be of any length."
    else:
        yield f"{'From each relay, it' if leg.has_ranges else 'It'} may cost at most {value(leg.limit)}."
    is_open = _is(leg.blocked, False)
    verb = "enters" if leg.exempts_start else "enters or starts in"
    exception = ", except by its last step" if leg.exempts_end else ""
    yield "No hex blocks it." if is_open else f"It never {verb} a hex that {phrase(leg.blocked)}{exception}."
    if not _is(leg.stops, False):
        yield f"It may enter, but never leaves, a hex that {phrase(leg.stops)}."
    if leg.exempts_start:
        yield "It may always start in a hex, and leave its own start."


def _price(price: Expression, verb: str) -> str:
    return "is barred" if price.kind is Kind.TEXT else f"{verb} {value(price)}"


def _table(table: CostTable) -> Iterator[str]:
    for steps, price in table.along:
        yield f"A step that {phrase(steps)} {_price(price, 'costs')}."
    if table.along:
        yield "The cheapest of those is the whole cost. For other steps:" if table.along[1:] else "For other steps:"
    for steps, price in table.enter:
        yield f"A step that {phrase(steps)} {_price(price, 'costs')}."
    if table.enter[1:]:
        yield "Only the dearest of those counts."
    yield f"{'Any other' if table.enter else 'A'} step {_price(table.default, 'costs')}."
    for steps, price in table.cross:
        yield f"On top of that, a step that {phrase(steps)} {_price(price, 'adds')}."


def _definition(name: str, expression: Expression) -> str:
    if expression.kind in (Kind.HEXES, Kind.STEPS):
        return f"A {'hex' if expression.kind is Kind.HEXES else 'step'} counts as {name} if it {phrase(expression)}."
    if expression.kind is not Kind.FLAG:
        return f"{name} is {value(expression)}."
    return f"{name} {'is' if expression.is_constant else 'holds when'} {_clause(expression)}."


def _test(test: Expression) -> str:
    if test.kind is Kind.HEXES:
        return f"when its hex {phrase(test)}"
    return f"when {_clause(test)}" if not test.is_constant else "wherever it stands" if test.value else "nowhere"


def paragraphs(book: Rulebook) -> Iterator[tuple[str, list[str]]]:
    """Each heading, with its sentences."""
    for number, leg in enumerate(book.legs.values(), 1):
        yield f"Leg {number}: {leg.name}", list(_leg(leg))
    grades = [
        f"{'Failing that, it' if number else 'It'} has the grade {name} {_test(when)}."
        for number, (name, when) in enumerate(book.grades.items())
    ]
    needs = [] if _is(book.needs, True) else [f"A unit needs supply only when {_clause(book.needs)}."]
    yield "Who is supplied", [*needs, f"A unit is in supply {_test(book.supplied)}.", *grades]
    turn = [f"{name} becomes {value(each)}." for name, each in book.settings.items()]
    if not _is(book.removal, False):
        turn.append(f"Then it is taken off the map {_test(book.removal)}.")
    if turn:
        yield "Each turn, for a unit on the map that needs supply", turn
    room = "any hex" if _is(book.stand, True) else f"a hex that {phrase(book.stand)}"
    yield "Where a unit may stand", [f"Threats, remedies and what-ifs may put a unit in {room}."]
    for table in book.tables.values():
        yield f"Cost table {table.name}", list(_table(table))
    shown = [name for name in book.definitions if fold(name) not in BUILT_IN or name in book.used_definitions]
    shown = [name for name in shown if book.definitions[name] is not book.stand]
    if shown:
        yield "Definitions", [_definition(name, book.definitions[name]) for name in shown]


def overview(sides: tuple[str, ...], weathers: tuple[str, ...], weather: str) -> str:
    text = f"The {'sides are' if sides[1:] else 'only side is'} {enumerated(list(sides), 'and')}."
    return text + (f" The weather may be {enumerated(list(weathers), 'or')}, and is now {weather}." if weathers else "")
