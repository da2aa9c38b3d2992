"""Read the neighbours of a vector of hexes, whichever way the map's lines zigzag.

Hexes fall in two classes, by the parity of their line. A *term* moves the words of one plane by one step, for one class.
"""

from fastsupply.kernels.compiler import inline
from fastsupply.kernels.run import Run
from fastsupply.kernels.spans import I32, I64, part
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, load, splat, store

# A term adds to the vector TARGET the plane SOURCE, read DOWN words on and shifted LEFT and RIGHT, where CHOSEN is set.
TARGET, SOURCE, DOWN, LEFT, RIGHT, CHOSEN, TERM = range(7)
TERMS = 12


class Terms(Struct):
    rows: I64
    chosen: I64  # planes
    targets: int


@inline
def gather(terms: Terms, run: Run, memory: I64, sources: I32, word: int, found: I64) -> None:
    """Fill the vectors of `found` from the vector at `word` of some planes, none of which is the first in `memory`."""
    for target in range(terms.targets):
        store(found, LANES * target, splat(0))
    for index in range(TERMS):
        term = part(terms.rows, index, TERM)
        moved = load(memory, sources[term[SOURCE]] * run.strips.size + word + term[DOWN]) << term[LEFT] >> term[RIGHT]
        at = LANES * term[TARGET]
        store(found, at, load(found, at) | moved & load(terms.chosen, term[CHOSEN] + word))
