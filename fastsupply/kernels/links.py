"""Hexsides that carry supply along themselves, once a unit has opened their stretch.

Each is a numbered *link*, which joins its two banks and the links that share a corner with it. Those that are open
are bits in the stage's planes.
"""

from fastsupply.kernels.changes import entries_of, entry_at, has_changed
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import bit_at, clear_words, first_hex, set_bit
from fastsupply.kernels.run import NOTHING, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, U8, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import lowest_bit, without_lowest


class LinkGraph(Struct):
    at: I32  # [hex, side]: its link plus one, or 0; empty if there are none
    sides: U8  # by hex, the sides that are links
    # By link.
    banks: I32
    bank_slots: I32
    joined: I32  # four each, padded with its own number
    kinds: U8  # a bit each


class LinkOpening(Struct):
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
def _link_of(links: LinkOpening, run: Run, slot: int, kind: int, preferred: int) -> int:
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
def _opens(links: LinkOpening, opened: U8, cut: I64, link: int, kind: int) -> bool:
    graph = links.graph
    if not graph.kinds[link] & ~opened[link] & kind:
        return False
    return bit_at(cut, graph.bank_slots[2 * link]) + bit_at(cut, graph.bank_slots[2 * link + 1]) < links.banks_that_cut


@kernel
def _open_stretch(links: LinkOpening, stretches: Stretches, cut: I64, output: I64, link: int, kind: int) -> None:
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
def evaluate(
    links: LinkOpening, stretches: Stretches, run: Run, worker: Worker, slots: I32, task: int, shares: int
) -> None:
    output = rest(run.memory, links.output * run.strips.size)
    clear_words(output, 0, links.words)
    for link in range(len(stretches.opened)):
        stretches.opened[link] = 0
    for at in range(0, len(links.openers), 3):
        opener, kind = links.openers[at], links.openers[at + 1]
        for unit in range(0 if len(run.model) else opener, len(run.model) if len(run.model) else opener + 1):
            if (len(run.model) == 0 or run.model[unit] == opener) and slots[unit] != run.strips.nowhere:
                link = _link_of(links, run, slots[unit], kind, links.openers[at + 2])
                _open_stretch(links, stretches, plane(run, links.cut), output, link, kind)


@inline
def _was_cut(run: Run, number: int, slot: int) -> int:
    first, last = entries_of(run, number)
    was = bit_at(plane(run, number), slot)
    for at in range(first, last, 2):
        word, bits = entry_at(run, number, at)
        was ^= int(word == slot >> 6) & bits >> (slot & 63)
    return was


@linked
def repair(links: LinkOpening, _: Stretches, run: Run) -> int:
    """Succeed only if no opening unit has moved, and no link has been cut or mended."""
    graph, cut = links.graph, plane(run, links.cut)
    first, last = entries_of(run, links.cut)
    if has_changed(run, NOTHING) or last - first > 32:
        return 0
    for at in range(first, last, 2):
        word, bits = entry_at(run, links.cut, at)
        bits &= run.strips.owned[word]
        while bits:
            hex, stride = first_hex(run.strips, word)
            hex, bits = hex + stride * lowest_bit(bits), without_lowest(bits)
            for side in range(6 if graph.sides[hex] else 0):
                link = graph.at[6 * hex + side] - 1
                if link >= 0:
                    one, other = graph.bank_slots[2 * link], graph.bank_slots[2 * link + 1]
                    now, was = (
                        bit_at(cut, one) + bit_at(cut, other),
                        _was_cut(run, links.cut, one) + _was_cut(run, links.cut, other),
                    )
                    if (now < links.banks_that_cut) != (was < links.banks_that_cut):
                        return 0
    return 1
