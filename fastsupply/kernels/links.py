"""Hexsides that carry supply along themselves, once a unit has opened their stretch.

Each is a numbered *link*, which joins its two banks and the links that share a corner with it. Those that are open
are bits in the stage's planes.
"""

from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import bit_at, clear_words, first_hex, set_bit
from fastsupply.kernels.run import Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, U8, rest
from fastsupply.kernels.structs import Struct


class LinkGraph(Struct):
    at: I32  # [hex, side]: its link plus one, or 0; empty if there are none
    sides: U8  # by hex, the sides that are links
    # By link.
    banks: I32
    bank_slots: I32
    joined: I32  # four each, padded with its own number
    kinds: U8  # a bit each


class Links(Struct):
    graph: LinkGraph
    output: int
    words: int
    cut: int  # the plane of the banks that count against a link
    banks_that_cut: int
    openers: I32  # [n, 3]: a unit, the kind that it opens as a bit, and the link that it prefers or -1


class Stretches(Struct):
    opened: U8  # by link, the kinds that have opened it
    stack: I32


@inline
def _link_of(links: Links, run: Run, slot: int, kind: int, preferred: int) -> int:
    """The preferred link while the unit is on one of its banks, or else its hex's first of that kind."""
    graph = links.graph
    if preferred >= 0 and slot in (graph.bank_slots[2 * preferred], graph.bank_slots[2 * preferred + 1]):
        return preferred
    first, stride = first_hex(run.strips, slot >> 6)
    for side in range(6):
        link = graph.at[6 * (first + stride * (slot & 63)) + side] - 1
        if link >= 0 and graph.kinds[link] & kind:
            return link
    return -1


@inline
def _opens(links: Links, opened: U8, cut: I64, link: int, kind: int) -> bool:
    graph = links.graph
    if not graph.kinds[link] & ~opened[link] & kind:
        return False
    return bit_at(cut, graph.bank_slots[2 * link]) + bit_at(cut, graph.bank_slots[2 * link + 1]) < links.banks_that_cut


@kernel
def _open_stretch(links: Links, stretches: Stretches, cut: I64, output: I64, link: int, kind: int) -> None:
    opened, stack, joined = stretches.opened, stretches.stack, links.graph.joined
    if link < 0 or not _opens(links, opened, cut, link, kind):
        return
    stack[0], height = link, 1
    opened[link] |= kind
    while height:
        height -= 1
        link = stack[height]
        set_bit(output, link)
        for at in range(4 * link, 4 * link + 4):
            if _opens(links, opened, cut, joined[at], kind):
                opened[joined[at]] |= kind
                stack[height] = joined[at]
                height += 1


@linked
def evaluate(links: Links, stretches: Stretches, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    output = rest(run.memory, links.output * run.strips.size)
    clear_words(output, 0, links.words)
    for link in range(len(stretches.opened)):
        stretches.opened[link] = 0
    for at in range(0, len(links.openers), 3):
        slot, kind = slots[links.openers[at]], links.openers[at + 1]
        if slot != run.strips.nowhere:
            link = _link_of(links, run, slot, kind, links.openers[at + 2])
            _open_stretch(links, stretches, plane(run, links.cut), output, link, kind)
