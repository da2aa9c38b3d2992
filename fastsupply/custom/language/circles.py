"""Legs that feed themselves."""

from collections.abc import Collection, Mapping

from fastsupply.custom.language.expressions import Expression, Op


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
    stack, seen = [expression], set()
    while stack:
        if (each := stack.pop()) not in seen and each.legs & legs:
            seen.add(each)
            if each.op is Op.NOT:
                return "`not`", each
            if each.op is Op.IF and each.parts[0].legs & legs:
                return "the condition of an `if`", each.parts[0]
            stack += each.parts
    return None
