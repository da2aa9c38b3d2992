"""On a map that wraps, a plane with its *ghosts* filled in: the copies of each edge's columns beyond the other edge.

Whatever steps through such a plane, for no more steps than there are ghost columns, need not know that the map wraps.
"""

from fastsupply.kernels.changes import commit, entries_of, entry_at, publish
from fastsupply.kernels.compiler import linked
from fastsupply.kernels.run import Nothing, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, load, shift_down, store

# A *piece* copies the bits MASK of COUNT words from SOURCE on, shifted LEFT and RIGHT, to those from TARGET on.
SOURCE, TARGET, COUNT, MASK, LEFT, RIGHT, PIECE = range(7)


class Seam(Struct):
    input: int
    output: int
    pieces: I64
    copied: I64  # a plane of the hexes that have a ghost


@linked
def evaluate(seam: Seam, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    hexes, output = plane(run, seam.input), plane(run, seam.output)
    for word in range(0, run.strips.words, LANES):
        store(output, word, load(hexes, word) & load(run.strips.owned, word))
    for index in range(len(seam.pieces) // PIECE):
        piece = part(seam.pieces, index, PIECE)
        source, target, mask, left, right = piece[SOURCE], piece[TARGET], piece[MASK], piece[LEFT], piece[RIGHT]
        whole = piece[COUNT] & -LANES
        for at in range(0, whole, LANES):
            store(output, target + at, load(output, target + at) | (load(hexes, source + at) & mask) << left >> right)
        for at in range(whole, piece[COUNT]):
            output[target + at] |= shift_down((hexes[source + at] & mask) << left, right)


@linked
def repair(seam: Seam, _: Nothing, run: Run) -> int:
    hexes, output, logged = plane(run, seam.input), plane(run, seam.output), run.logged
    first, last = entries_of(run, seam.input)
    if (last - first) * (1 + len(seam.pieces) // PIECE) > 2 * run.strips.size:  # the log might not hold them
        return 0
    for at in range(first, last, 2):
        word = entry_at(run, seam.input, at)[0]
        flips = (hexes[word] ^ output[word]) & run.strips.owned[word]
        if flips:
            commit(run, seam.output, word, flips)
        for index in range(len(seam.pieces) // PIECE if flips & seam.copied[word] else 0):
            piece = part(seam.pieces, index, PIECE)
            if 0 <= word - piece[SOURCE] < piece[COUNT] and flips & piece[MASK]:
                ghosts = shift_down((flips & piece[MASK]) << piece[LEFT], piece[RIGHT])
                commit(run, seam.output, piece[TARGET] + word - piece[SOURCE], ghosts)
    publish(run, seam.output, logged)
    return 1
