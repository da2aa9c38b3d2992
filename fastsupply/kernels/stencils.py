"""Steps of one price, as `planes.step` reads them."""

from fastsupply.kernels.compiler import inline
from fastsupply.kernels.run import Run
from fastsupply.kernels.spans import I64, rest
from fastsupply.kernels.structs import Struct


class Stencil(Struct):
    price: int
    masks: I64  # if they do not change
    plane: int  # the first of the eight that hold their masks, if they change (gates.py); or else NOTHING


@inline
def masks_of(stencil: Stencil, run: Run) -> I64:
    return rest(run.memory, stencil.plane * run.strips.size) if stencil.plane else stencil.masks
