"""Steps that change with markers or units: a stencil, kept in memory, from a plane for each side."""

from fastsupply.kernels.changes import entries_of, entry_at, invert
from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import add_to_stencil, stencil_at
from fastsupply.kernels.run import Nothing, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES


class Stencil(Struct):
    """Steps of one price. If they change, `sides` are the planes of the hexes that each side enters."""

    price: int
    masks: I64  # if they do not change
    sides: I32
    plane: int  # the first of the eight that hold their masks


@inline
def masks_of(stencil: Stencil, run: Run) -> I64:
    return rest(run.memory, stencil.plane * run.strips.size) if len(stencil.sides) else stencil.masks


@kernel
def _pack(stencil: Stencil, run: Run, word: int, masks: I64, first: int) -> None:
    for cell in range(8):
        masks[first + LANES * cell] = 0
    for side in range(6):
        add_to_stencil(run.strips, masks, first, word % run.strips.length, side, plane(run, stencil.sides[side])[word])


@linked
def evaluate(stencil: Stencil, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    for word in range(run.strips.words):
        _pack(stencil, run, word, masks_of(stencil, run), stencil_at(word))


@linked
def repair(stencil: Stencil, _: Nothing, run: Run) -> int:
    """Follow a change in the sides. Nothing is published, since the stencil's readers watch the sides themselves."""
    found = run.worker.window
    for side in range(6):
        first, last = entries_of(run, stencil.sides[side])
        for at in range(first, last, 2):
            word = entry_at(run, stencil.sides[side], at)[0]
            _pack(stencil, run, word, found, 0)
            for cell in range(0, 8 * LANES, LANES):
                index = stencil.plane * run.strips.size + stencil_at(word) + cell
                if run.memory[index] != found[cell]:
                    invert(run, index, run.memory[index] ^ found[cell])
    return 1
