"""Give each set of units the planes that mark it."""

from collections.abc import Mapping

import numpy as np

from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.program.areas import Holding, Node


def add_roles(plan: Plan, holdings: list[Holding], names: Mapping[Node, str]) -> dict[Node, list[int]]:
    """Marking a unit takes time, so a set that contains a smaller set reuses its plane and marks only the rest."""
    roles_of, whole = dict[Node, list[int]](), list[Holding]()
    first_units = np.empty(len(holdings), np.intp)  # one member of each set in `whole`, as a quick subset test
    for node in sorted(holdings, key=lambda node: np.count_nonzero(node.units)):
        likely = (whole[at] for at in np.flatnonzero(node.units[first_units[: len(whole)]])[::-1])
        part = next((other for other in likely if not (other.units & ~node.units).any()), None)
        name = names[node] or f"units {len(plan.planes)}"
        if part is None:
            first_units[len(whole)] = node.units.argmax()
            whole.append(node)
            plan.roles.append(node.units)
            roles_of[node] = [plan.add_plane(name, plan.exists)]
        else:
            plan.roles.append(node.units & ~part.units)
            roles_of[node] = [*roles_of[part], plan.add_plane(f"other {name}", plan.exists)]
    return roles_of
