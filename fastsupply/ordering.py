"""Put things that depend on each other in order, even where they do so in circles."""

from collections.abc import Collection, Hashable, Mapping
from typing import TypeVar

Item = TypeVar("Item", bound=Hashable)


def in_groups(needs: Mapping[Item, Collection[Item]]) -> list[list[Item]]:
    """Group the items of each circle, in the order of `needs`, and leave every other item alone.

    A group comes after all that it needs. This is Gabow's search for strong components; scipy's would take longer to
    import than a whole run does.
    """
    rank = {item: number for number, item in enumerate(needs)}
    groups, path, roots, places, done = list[list[Item]](), list[Item](), list[int](), dict[Item, int](), set[Item]()
    stack: list[tuple[Item, bool]] = [(item, True) for item in reversed(rank)]
    while stack:
        item, is_entering = stack.pop()
        if not is_entering and roots[-1] == places[item]:
            first = roots.pop()
            groups.append(sorted(path[first:], key=rank.__getitem__))
            done.update(path[first:])
            del path[first:]
        elif is_entering and item not in places:
            places[item] = len(path)
            roots.append(len(path))
            path.append(item)
            stack += [
                (item, False),
                *((each, True) for each in sorted(needs[item], key=rank.__getitem__, reverse=True)),
            ]
        elif is_entering and item not in done:
            while roots[-1] > places[item]:
                roots.pop()
    return groups
