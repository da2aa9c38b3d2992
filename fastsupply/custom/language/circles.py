"""Legs that feed themselves."""

from fastsupply.custom.language.expressions import Expression, Op, reachable


def opposing(expression: Expression, legs: set[str]) -> tuple[str, Expression] | None:
    """Find and describe a part of the expression in which more of these legs could mean fewer hexes."""
    for each in reachable([expression], lambda each: each.parts if each.legs & legs else ()):
        if each.op is Op.NOT and each.legs & legs:
            return "`not`", each
        if each.op is Op.IF and each.parts[0].legs & legs:
            return "the condition of an `if`", each.parts[0]
    return None
