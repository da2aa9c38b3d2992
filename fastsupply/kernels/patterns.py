"""The patterns that a hex's six neighbours can make. Each has a *number* as well."""

from itertools import combinations

# At least `number` neighbours; two opposite ones; or the two at the ends of the side `number`.
AT_LEAST, OPPOSITE, FLANKING = range(3)


def groups_of_sides(pattern: int, number: int) -> list[tuple[int, ...]]:
    """A pattern is made by all the neighbours of any one of these groups."""
    if pattern == AT_LEAST:
        return list(combinations(range(6), number))
    return [(0, 3), (1, 4), (2, 5)] if pattern == OPPOSITE else [((number - 1) % 6, (number + 1) % 6)]
