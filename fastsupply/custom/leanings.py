"""Which markers only ever help supply, and which only ever harm it."""

import math
from collections.abc import Iterator

from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.side_rules import SideRules

Leaning = tuple[Expression, bool]  # an expression, and whether more of it means more supply


def _roots(rules: SideRules) -> Iterator[Leaning]:
    yield from ((test, True) for test in rules.supplied)
    for leg in rules.legs.values():
        yield from ((leg.start, True), (leg.steps, True), (leg.blocked, False), (leg.stops, False))
        if (table := leg.costs) is not None:
            yield from ((steps, price < math.inf) for steps, price in table.along)
            yield from ((steps, price < table.default) for steps, price in table.enter)
            yield from ((steps, False) for steps, _ in table.cross)


def marker_leanings(rules: SideRules) -> dict[str, bool]:
    """True for each marker that only helps supply, and false for each that only harms it.

    A marker that works both ways, or that the rules do not read, is left out.
    """
    seen, stack = set[Leaning](), list(_roots(rules))
    while stack:
        if (leaning := stack.pop()) not in seen:
            seen.add(leaning)
            settled, helps = leaning
            stack += [(part, helps != (settled.op is Op.NOT)) for part in settled.parts]
            if settled.op is Op.IF:
                stack.append((settled.parts[0], not helps))
    markers = {(each.value, helps) for each, helps in seen if each.op in (Op.MARKER, Op.HEXSIDE_MARKER)}
    return {name: helps for name, helps in sorted(markers) if (name, not helps) not in markers}
