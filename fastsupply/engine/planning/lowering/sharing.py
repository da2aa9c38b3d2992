"""Which nodes need a plane of their own. Any other is folded into the stage of its one user, where it fits."""

from collections import Counter

from fastsupply.engine.program import Links
from fastsupply.engine.program.areas import Area, Described, Holding, Marked, Node, Not
from fastsupply.engine.program.rolls import Roll

_DEEPEST_FOLDING = 24  # so that lowering never recurses far


def shared_nodes(nodes: list[Node], results: list[Node]) -> set[Node]:
    """The nodes that get a plane. `nodes` must be in topological order, inputs first."""
    uses = Counter(each for node in nodes for each in set(node.inputs))
    shared = {
        *results,
        *(node for node in nodes if uses[node] > 1 or isinstance(node, Marked | Links | Described | Roll)),
    }
    depth: dict[Node, int] = {}
    for node in nodes:
        is_apart = isinstance(node, Described | Roll)
        shared.update(each for each in node.inputs if is_apart or each.circle is not node.circle)
        shared.update(node.circle.values if node.circle and node in node.circle.unknowns else ())
        depth[node] = 1 + max((depth[each] for each in node.inputs if each not in shared), default=0)
        if depth[node] > _DEEPEST_FOLDING:
            shared.add(node)
    return {*results, *(node for node in shared if not _is_free(node))}


def _is_free(node: Node) -> bool:
    """Whether a node costs nothing to read again, and so needs no plane of its own."""
    return (
        type(node) is Holding
        or (isinstance(node, Not) and type(node.inputs[0]) in (Holding, Marked))
        or (isinstance(node, Area) and node.mask is not None)
    )
