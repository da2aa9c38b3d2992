"""Where a leg with `serves` may be named. Its hexes differ from unit to unit, so there must be a unit to ask."""

from fastsupply.custom.language.expressions import Expression, Op, reachable
from fastsupply.errors import ScenarioError, shown

_PLACES = "in `supplied`, in a grade, or in the `from` of a leg with a `relay`"


def _meant_by(expression: Expression) -> Expression:
    """What it stands for, if it is the name of a definition."""
    while expression.op is Op.DEFINED:
        expression = expression.parts[0]
    return expression


def check_own_uses(expression: Expression, own: frozenset[str], *, is_for_unit: bool) -> None:
    for each in reachable([expression], lambda each: each.parts if each.legs & own else ()):
        if not (named := each.legs & own):
            continue
        cause = f"{min(named)} has `serves`, so its hexes differ from unit to unit"
        if not is_for_unit:
            raise ScenarioError(f"{shown(expression.words)}: {cause}; name it only {_PLACES}")
        if each.op is Op.NEAR and (inner := _meant_by(each.parts[0])).op is not Op.LEG:
            rest = each.words.partition(each.parts[0].words)[2].lstrip(") ").removesuffix(")")
            apart = " or ".join(f"near({part.words}{rest})" for part in inner.parts)
            advice = f"write {apart}" if inner.op is Op.OR else f"write near({min(named)}), with the rest outside it"
            raise each.mistake(f"{cause}, and `near` must take it alone; {advice}")
        if each.op in (Op.ANY, Op.BESIDE, Op.BETWEEN):
            raise each.mistake(f"{cause}; it may stand alone, in cost(), or as the first argument of near()")
