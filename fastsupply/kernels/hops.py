"""Steps that a search on bit planes must take one at a time: arcs, and those across the seam of a map that wraps."""

from fastsupply.kernels.compiler import inline, linked
from fastsupply.kernels.planes import bit_at, clear_words, set_bit
from fastsupply.kernels.run import NOTHING, Nothing, Run, Worker, plane
from fastsupply.kernels.spans import I32
from fastsupply.kernels.structs import Struct

# A hop's two slots, its price, and the planes that must hold each of its ends, or NOTHING.
START, END, PRICE, OUT_OF, INTO, HOP = range(6)


class Landings(Struct):
    input: int
    output: int
    slots: I32  # pairs of a START and an END


@inline
def is_allowed(run: Run, hop: I32) -> bool:
    if hop[OUT_OF] != NOTHING and not bit_at(plane(run, hop[OUT_OF]), hop[START]):
        return False
    return hop[INTO] == NOTHING or bit_at(plane(run, hop[INTO]), hop[END]) != 0


@linked
def evaluate(stage: Landings, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    """The hexes that one hop enters from the input."""
    output = plane(run, stage.output)
    clear_words(output, 0, run.strips.words)
    for at in range(0, len(stage.slots), 2):
        if bit_at(plane(run, stage.input), stage.slots[at]):
            set_bit(output, stage.slots[at + 1])
