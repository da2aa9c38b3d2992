"""From syntax to expressions: looks up each name, and refuses a wrong kind."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import NamedTuple

from fastsupply.checks import choose
from fastsupply.custom.language.arithmetic import ORDERS
from fastsupply.custom.language.expressions import Expression, Kind, Op, Uses, reachable
from fastsupply.custom.language.limits import MAX_EXPANDED_DEPTH, MAX_EXPANDED_SIZE, at_most
from fastsupply.custom.language.names import CALLS, Names
from fastsupply.custom.language.syntax import Syntax
from fastsupply.errors import ScenarioError, fold, shown, unknown

BARRED = "barred"
TRUE = Expression(Op.CONSTANT, Kind.FLAG, "true", value=True)
FALSE = Expression(Op.CONSTANT, Kind.FLAG, "false", value=False)
SUPPLIED, GRADE = "\0supplied", "\0grade"  # a turn reads these as it does properties, whose names are printable
_ZERO, _ONE = (Expression(Op.CONSTANT, Kind.NUMBER, str(number), value=Fraction(number)) for number in (0, 1))
_OWN_PROPERTIES = {"combat": Kind.FLAG, "zoc": Kind.FLAG, "side": Kind.TEXT, "id": Kind.TEXT}
_SETS = (Kind.HEXES, Kind.STEPS)
_LOGICAL = (Kind.FLAG, *_SETS)


class Mention(NamedTuple):
    """A property that an expression reads, perhaps to compare it with `text`."""

    key: str
    property: Expression
    text: str | None


def wrong_kind(expression: Expression, wanted: str) -> ScenarioError:
    found = expression.kind.value
    if expression.uses & Uses.PLACE:
        found += " that depends on where a unit stands"
    elif expression.uses & Uses.UNIT:
        found = "a unit test" if expression.kind is Kind.FLAG else f"{found} that depends on a unit"
    return ScenarioError(f"wrong kind: expected {wanted}, but {shown(expression.words)} is {found}")


def _logical(expression: Expression, wanted: str) -> Expression:
    if expression.kind is Kind.VALUE and expression.properties:
        return Expression(Op.TRUTH, Kind.FLAG, expression.words, expression)
    if expression.kind not in _LOGICAL:
        raise wrong_kind(expression, wanted)
    return expression


def as_hexes(expression: Expression) -> Expression:
    if expression.kind not in (Kind.FLAG, Kind.HEXES) or expression.is_about_unit:
        raise wrong_kind(expression, "hexes")
    return expression


def _step_end(op: Op, words: str, hexes: Expression) -> Expression:
    if hexes.legs:
        culprit = hexes
        while culprit.op is not Op.DEFINED and (parts := [part for part in culprit.parts if part.legs]):
            culprit = parts[0]
        cause = f"steps may not use legs, as {shown(culprit.words)} does"
        raise ScenarioError(f"wrong kind: {cause}; a leg's `blocked` and `stops` may")
    return Expression(op, Kind.STEPS, words, hexes)


def as_steps(expression: Expression) -> Expression:
    if expression.kind not in _LOGICAL or expression.is_about_unit:
        raise wrong_kind(expression, "steps")
    return _step_end(Op.INTO, expression.words, expression) if expression.kind is Kind.HEXES else expression


def as_unit_test(expression: Expression) -> Expression:
    test = _logical(expression, "a unit test")
    if test.kind is not Kind.FLAG or test.uses & Uses.PLACE:
        raise wrong_kind(test, "a test of only the unit and constants")
    return test


def as_supply_test(expression: Expression) -> Expression:
    if expression.kind is Kind.STEPS:
        raise wrong_kind(expression, "hexes or a unit test")
    return _logical(expression, "hexes or a unit test")


def as_value(expression: Expression) -> Expression:
    if expression.kind is Kind.STEPS:
        raise wrong_kind(expression, "a number, text or a flag")
    return expression


def as_number(expression: Expression, may_use: Uses = Uses.UNIT | Uses.PLACE) -> Expression:
    if expression.kind is not Kind.NUMBER and not (expression.kind is Kind.VALUE and expression.properties):
        raise wrong_kind(expression, "a number")
    if expression.uses & (Uses.UNIT | Uses.PLACE) & ~may_use:
        raise wrong_kind(expression, "a number that uses only the unit" if may_use else "a constant number")
    return expression


def as_price(expression: Expression) -> Expression:
    texts_are_barred = all(each.is_constant and fold(each.value) == BARRED for each in _texts(expression))
    if expression.kind in _LOGICAL or expression.is_about_unit or not texts_are_barred:
        raise wrong_kind(expression, f'a constant number or "{BARRED}"')
    return expression


def outcomes(expression: Expression) -> Iterator[Expression]:
    """The expressions that this one may stand for, looking through definitions and the branches of an `if`."""
    found = reachable([expression], lambda each: each.parts[-2:] if each.op in (Op.DEFINED, Op.IF) else ())
    return (each for each in found if each.op not in (Op.DEFINED, Op.IF))


def _texts(expression: Expression) -> list[Expression]:
    return [each for each in outcomes(expression) if each.kind is Kind.TEXT]


def _joined(op: Op, words: str, given: list[Expression]) -> Expression:
    """Make an `and`, `or`, `not` or `if`. Its parts are all converted to the widest kind among them."""
    parts = [_logical(part, "hexes, steps or a test") for part in given]
    kinds = {part.kind for part in parts}
    if Kind.STEPS in kinds:
        return Expression(op, Kind.STEPS, words, *map(as_steps, parts))
    if Kind.HEXES not in kinds:
        return Expression(op, Kind.FLAG, words, *parts)
    if any(part.is_about_unit for part in parts):
        return Expression(op, Kind.FLAG, words, *parts, uses=Uses.PLACE)
    return Expression(op, Kind.HEXES, words, *parts)


def _choice(words: str, condition: Expression, first: Expression, second: Expression) -> Expression:
    if first.kind in _LOGICAL or second.kind in _LOGICAL:
        return _joined(Op.IF, words, [condition, first, second])
    condition, kind = as_supply_test(condition), first.kind if first.kind is second.kind else Kind.VALUE
    uses = Uses.PLACE if condition.kind is Kind.HEXES else Uses.NOTHING
    return Expression(Op.IF, kind, words, condition, first, second, uses=uses)


class Checker:
    """Turns syntax into expressions. `key` is the place in the file that is being checked.

    Each definition must be in `definitions` before anything names it.
    """

    def __init__(self, names: Names, sides: Collection[str], weathers: Collection[str]) -> None:
        self._names, self._listed = names, {"side": sides, "weather": weathers}
        self.key = ""
        self.grades: Collection[str] | None = None  # given while a turn is checked, which may read a unit's result
        self.definitions: dict[str, Expression] = {}
        self.mentions: list[Mention] = []
        self.divisions: list[tuple[str, Expression]] = []
        self.costs: list[tuple[str, Expression]] = []

    def checked(self, syntax: Syntax, *, price: bool = False) -> Expression:
        """Turn syntax into an expression. If it is a `price`, the word `barred` needs no quotes."""
        if price and syntax.form == "name" and fold(syntax.value) == BARRED:
            return Expression(Op.CONSTANT, Kind.TEXT, syntax.words, value=BARRED)
        if price and syntax.form == "name" and self._names.get(syntax.value) is None:
            raise self._names.unknown(syntax.value, f'a cost is a number or "{BARRED}"')
        if price and syntax.form == "if":
            condition, *branches = syntax.parts
            prices = (self.checked(branch, price=True) for branch in branches)
            expression = _choice(syntax.words, self.checked(condition), *prices)
        else:
            expression = self._expression(syntax)
        at_most("its depth, with definitions written out,", expression.depth, MAX_EXPANDED_DEPTH)
        at_most("its number of terms, with definitions written out,", expression.size, MAX_EXPANDED_SIZE)
        return expression

    def _expression(self, syntax: Syntax) -> Expression:
        words, value = syntax.words, syntax.value
        match syntax.form:
            case "constant":
                kind = Kind.FLAG if isinstance(value, bool) else Kind.TEXT if isinstance(value, str) else Kind.NUMBER
                return Expression(Op.CONSTANT, kind, words, value=value)
            case "name":
                return self._named(value)
            case "property":
                return self.property(syntax)
            case "relay":
                raise ScenarioError(
                    f"{shown(words)} belongs only in `serves`; here, a relay's own property is unit.{value}"
                )
            case "call":
                return self._call(syntax)
            case "compare":
                return self._comparisons(syntax)
            case "tuple":
                raise ScenarioError(f"the list {shown(words)} may only come after `in`")
        parts = list(map(self._expression, syntax.parts))
        if syntax.form == "if":
            return _choice(words, *parts)
        if syntax.form in ("and", "or", "not"):
            return _joined(Op[syntax.form.upper()], words, parts)
        result = Expression(Op.ARITHMETIC, Kind.NUMBER, words, *map(as_number, [_ZERO, *parts][-2:]), value=value)
        if value == "/":
            self.divisions.append((self.key, result))
        return result

    def _advice(self, name: str, compared: bool) -> str:
        word = shown(name)[1:-1]
        for what, listed in self._listed.items():
            if fold(name) in map(fold, listed):
                return f"to test the {what}, write {what} == '{word}'"
        if compared or ".turn.set." in self.key:
            return f"text goes in quotes, as in '{word}', and a property is written unit.{word}"
        return "the cost of a hex with no terrain is the table's `default`" if ".enter." in self.key else ""

    def _compared(self, syntax: Syntax) -> Expression:
        return self._named(syntax.value, compared=True) if syntax.form == "name" else self._expression(syntax)

    def _named(self, name: str, *, compared: bool = False) -> Expression:
        match word := fold(name):
            case "true" | "false":
                return Expression(Op.CONSTANT, Kind.FLAG, name, value=word == "true")
            case "weather" if not self._listed["weather"]:
                raise ScenarioError(f"{shown(name)} is used, but supply.weathers lists none")
            case "side" | "weather":
                return Expression(Op[word.upper()], Kind.TEXT, name, uses=Uses[word.upper()])
            case "source":
                return Expression(Op.SOURCE, Kind.HEXES, name)
            case "friend" | "enemy":
                return Expression(Op[word.upper()], Kind.HEXES, name, TRUE)
        if (meaning := self._names.get(name)) is None:
            if word in ("supplied", "grade") and self.grades is not None:
                kind, column = (Kind.FLAG, SUPPLIED) if word == "supplied" else (Kind.VALUE, GRADE)
                return Expression(Op.PROPERTY, kind, name, value=column, uses=Uses.UNIT)
            if word == "unit":
                raise ScenarioError(f"{shown(name)} needs a property, as in unit.combat")
            if word in map(fold, CALLS):
                raise ScenarioError(f"{shown(name)} needs brackets after it, as in {name}(...)")
            raise self._names.unknown(name, self._advice(name, compared))
        if meaning.op is Op.DEFINED:
            definition = self.definitions[meaning.name]
            return Expression(Op.DEFINED, definition.kind, name, definition, value=meaning.name)
        kind = Kind.HEXES if meaning.op in (Op.TERRAIN, Op.PLACE, Op.MARKER, Op.LEG) else Kind.STEPS
        return Expression(meaning.op, kind, name, value=meaning.name)

    def property(self, syntax: Syntax) -> Expression:
        if (name := fold(syntax.value)) == "hex":
            raise ScenarioError(f"{shown(syntax.words)} is not a property; name the hexes as terrain or a marker")
        kind = _OWN_PROPERTIES.get(name, Kind.VALUE)
        result = Expression(Op.PROPERTY, kind, syntax.words, value=name, uses=Uses.UNIT)
        self.mentions.append(Mention(self.key, result, None))
        return result

    def _call(self, syntax: Syntax) -> Expression:
        if (name := fold(syntax.value).replace("-", "_")) not in CALLS:
            raise unknown("function", syntax.value, CALLS)
        if name == "near":
            return self._near(syntax)
        if name == "beside":
            given_as = self._arguments(syntax, "beside(hexes, at_least=n)", "hexes", "at_least")
            count = as_number(given_as.get("at_least", _ONE), Uses.NOTHING)
            return Expression(Op.BESIDE, Kind.HEXES, syntax.words, as_hexes(given_as["hexes"]), count)
        if name in ("friend", "enemy") and any(part.form == "keyword" for part in syntax.parts):
            return self._stack(syntax, name)
        if len(syntax.parts) != 1 or syntax.parts[0].form == "keyword":
            more = f"; for a stack, write {name}(test, at_least=n)" if name in ("friend", "enemy") else ""
            raise ScenarioError(f"{shown(syntax.words)}: {name} takes one thing in its brackets{more}")
        op, words, given = Op[name.upper()], syntax.words, self._expression(syntax.parts[0])
        match op:
            case Op.FRIEND | Op.ENEMY:
                return Expression(op, Kind.HEXES, words, as_unit_test(given))
            case Op.ON:
                return Expression(op, Kind.HEXES, words, as_steps(given))
            case Op.ANY | Op.BETWEEN:
                return Expression(op, Kind.HEXES, words, as_hexes(given))
            case Op.INTO | Op.OUT_OF | Op.FLANKED:
                return _step_end(op, words, as_hexes(given))
        leg = given
        while leg.op is Op.DEFINED:
            leg = leg.parts[0]
        if leg.op is not Op.LEG:
            raise wrong_kind(given, "the name of a leg")
        self.costs.append((self.key, cost := Expression(op, Kind.NUMBER, words, value=leg.value, uses=Uses.PLACE)))
        return cost

    def _arguments(self, syntax: Syntax, usage: str, *names: str) -> dict[str, Expression]:
        """A call's arguments by name. It must have `hexes`, if that is one of them."""
        given, unnamed = dict[str, Expression](), list(names)
        for part in syntax.parts:
            name = fold(part.value).replace("-", "_") if part.form == "keyword" else unnamed.pop(0) if unnamed else ""
            if name in given or name not in names:
                raise ScenarioError(f"{shown(part.words)} is out of place; write {usage}")
            if part.form == "keyword":
                part, unnamed = part.parts[0], []
            given[name] = self._expression(part)
        if "hexes" in names and "hexes" not in given:
            raise ScenarioError(f"{shown(syntax.words)} lacks its hexes; write {usage}")
        return given

    def _near(self, syntax: Syntax) -> Expression:
        given = self._arguments(syntax, "near(hexes, n, across=steps, links=steps)", "hexes", "n", "across", "links")
        hexes, distance = as_hexes(given["hexes"]), as_number(given.get("n", _ONE), Uses.NOTHING)
        across, links = as_steps(given.get("across", TRUE)), as_steps(given.get("links", FALSE))
        return Expression(Op.NEAR, Kind.HEXES, syntax.words, hexes, distance, across, links)

    def _stack(self, syntax: Syntax, name: str) -> Expression:
        usage = f"{name}(test, at_least=n, by=number)"
        given = self._arguments(syntax, usage, "test", "at_least", "by")
        if "at_least" not in given:
            raise ScenarioError(f"{shown(syntax.words)} lacks `at_least`, which says how much is enough; write {usage}")
        enough, weight = as_number(given["at_least"], Uses.NOTHING), as_number(given.get("by", _ONE), Uses.UNIT)
        return Expression(
            Op[name.upper()], Kind.HEXES, syntax.words, as_unit_test(given.get("test", TRUE)), enough, weight
        )

    def _comparisons(self, syntax: Syntax) -> Expression:
        """`a < b < c` is `a < b and b < c`."""
        found = []
        for sign, left, right in zip(syntax.value, syntax.parts, syntax.parts[1:], strict=False):
            words = syntax.words if len(syntax.parts) == 2 else f"{left.words} {sign} {right.words}"
            first, *others = map(self._compared, (left, *(right.parts if sign.endswith("in") else [right])))
            if sign in ORDERS:
                first, others = as_number(first), [as_number(others[0])]
            for each in (first, *others):
                if each.kind in _SETS or (each.kind is Kind.FLAG and each.uses & Uses.PLACE):
                    raise wrong_kind(each, "a number, text or a flag to compare")
            for other in others:
                self._check_alike(first, other)
            if sign.endswith("in"):
                among = Expression(Op.AMONG, Kind.FLAG, words.replace(" not in", " in", 1), first, *others)
                found.append(among if sign == "in" else Expression(Op.NOT, Kind.FLAG, words, among))
            else:
                found.append(Expression(Op.COMPARE, Kind.FLAG, words, first, *others, value=sign))
        return found[0] if len(found) == 1 else _joined(Op.AND, syntax.words, found)

    def _check_alike(self, first: Expression, second: Expression) -> None:
        if Kind.VALUE not in (first.kind, second.kind) and first.kind is not second.kind:
            raise wrong_kind(second, f"{first.kind.value} to compare with {shown(first.words)}")
        for subject, other in ((first, second), (second, first)):
            texts = [each.value for each in _texts(other) if each.is_constant]
            for each in outcomes(subject) if texts else ():
                if each.op in (Op.SIDE, Op.WEATHER) or (each.op is Op.PROPERTY and each.value == "side"):
                    what = "weather" if each.op is Op.WEATHER else "side"
                    for text in texts:
                        choose(what, text, self._listed[what])
                elif each.op is Op.PROPERTY and each.value == GRADE:
                    for text in texts:
                        choose("grade", text, self.grades or ())
                elif each.op is Op.PROPERTY:
                    self.mentions += [Mention(self.key, each, text) for text in texts]
