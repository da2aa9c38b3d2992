"""Which units a trial unit copies, when the caller names none.

The rules see a unit only through the sets of units that it belongs to. One unit outdoes another if it is in every set of
the other's that serves the trial's purpose, and in no further set that works against it. Each unit that nobody outdoes
is tried, so a trial can do whatever one of the side's units can, and nothing that none of them can.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.analysis.inspection import nodes_of
from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import Holding, Node, Stacked, Unknown
from fastsupply.engine.program.rolls import Roll
from fastsupply.engine.search.states import TRIAL_ENEMY
from fastsupply.engine.solving.variants import Variant


def _leanings(variant: Variant) -> dict[Node, set[bool]]:
    """Each node's polarity: True if a hex gained can put a unit into supply, and False if it can cut one off."""
    leanings: dict[Node, set[bool]] = {node: set() for node in nodes_of(variant)}
    stack: list[tuple[Node, bool]] = [(area, True) for area, _ in variant.planner.reads]
    while stack:
        node, helps = stack.pop()
        if helps not in leanings[node]:
            leanings[node].add(helps)
            stack += [(each, helps != flip) for each in node.inputs for flip in node.inverts]
            if isinstance(node, Unknown):
                stack.append((node.value, helps))
    return leanings


def _sets_of(node: Node) -> Iterator[NDArray[np.bool_]]:
    """The sets of units that a node tells apart, where being in a set can only add to the node."""
    if isinstance(node, Stacked):
        yield from (node.weights >= weight for weight in np.unique(node.weights[node.units]))
    elif isinstance(node, Holding):
        yield node.units
    for command in node.commands if isinstance(node, Roll) else ():
        leaders = command.leads >= 0
        ties = [command.leads, *(each.follows for each in node.commands)]  # type: ignore[attr-defined]
        kinds = np.unique([*ties, *(relays for _, relays in command.starts)], axis=1, return_inverse=True)[1].ravel()
        for kind, limit in set(zip(kinds[leaders].tolist(), command.limits[leaders].tolist(), strict=True)):
            yield leaders & (kinds == kind) & (command.limits >= limit)


class TrialModels:
    def __init__(self, variant: Variant, which: int) -> None:
        """`which` is `TRIAL_ENEMY` or `TRIAL_FRIEND`."""
        friendly, leanings = variant.program.friendly, _leanings(variant)
        eligible = friendly != (which == TRIAL_ENEMY)
        for links in (node for node in leanings if isinstance(node, Links)):
            eligible = eligible & (links.opens < 0)  # a trial unit cannot open hexsides
        self._units = np.flatnonzero(eligible)
        members = np.append(len(friendly) + which, self._units)  # the plain unit comes first
        kinds_of_unit = [(node, flags[members]) for node in leanings if leanings[node] for flags in _sets_of(node)]
        holdings = [node for node, _ in kinds_of_unit]
        sets = np.array([np.zeros(len(members), bool), *(flags for _, flags in kinds_of_unit)]).T
        packed = np.ascontiguousarray(np.packbits(sets, axis=1))
        _, firsts, kinds = np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True, return_inverse=True)
        self._sets, self._kinds = sets[firsts, 1:], kinds.ravel()
        purpose = which != TRIAL_ENEMY
        self._serves = np.array([purpose in leanings[node] for node in holdings], bool)
        self._hinders = np.array([(not purpose) in leanings[node] for node in holdings], bool)

    def strongest(self, position: NDArray[np.int64]) -> list[int | None]:
        """One unit on the map of each kind that is not outdone. None is a plain combat unit."""
        members = np.flatnonzero(np.append(True, position[self._units] >= 0))
        kinds, firsts = np.unique(self._kinds[members], return_index=True)
        sets, models = self._sets[kinds], list[int | None]()
        for kind in np.argsort(firsts).tolist():
            lacks = (sets[kind] & ~sets & self._serves) | (sets & ~sets[kind] & self._hinders)
            if np.count_nonzero(~lacks.any(axis=1)) == 1:  # only its own kind is as strong
                member = members.item(firsts[kind])
                models.append(self._units.item(member - 1) if member else None)
        return models
