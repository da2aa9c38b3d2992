"""Legs that feed themselves."""

from collections.abc import Collection, Mapping

from fastsupply.custom.language.expressions import Expression, Op, reachable


def upstream(needs: Mapping[str, Collection[str]]) -> dict[str, set[str]]:
    """For each leg, all the legs that it depends on. It is among them only if it is on a circle."""
    found = {leg: set(others) for leg, others in needs.items()}
    for middle, beyond in found.items():
        for others in found.values():
            if middle in others:
                others |= beyond
    return found


def in_groups(needs: Mapping[str, Collection[str]]) -> list[list[str]]:
    """Group the legs of each circle, and leave every other leg alone.

    A group comes after all the legs that it needs.
    """
    found, groups = upstream(needs), dict[frozenset[str], list[str]]()
    for leg, others in found.items():
        groups.setdefault(frozenset(others | {leg}), []).append(leg)
    return [groups[key] for key in sorted(groups, key=len)]


def opposing(expression: Expression, legs: set[str]) -> tuple[str, Expression] | None:
    """Find and describe a part of the expression in which more of these legs could mean fewer hexes."""
    for each in reachable([expression], lambda each: each.parts if each.legs & legs else ()):
        if each.op is Op.NOT and each.legs & legs:
            return "`not`", each
        if each.op is Op.IF and each.parts[0].legs & legs:
            return "the condition of an `if`", each.parts[0]
    return None
