"""Priced steps as waves.py reads them: six masks a price, which sit on the hex that is stepped from.

So all prices can be gathered first, and moved to the neighbouring hexes once. The masks are in the order that
`onward` takes them. Which way a diagonal step goes depends on its line of hexes, and `leaning` says that.
"""

from fastsupply.kernels.compiler import entry, inline
from fastsupply.kernels.planes import EVEN_BITS
from fastsupply.kernels.run import Run, plane
from fastsupply.kernels.spans import I64, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import WIDE, Vector, shift_down


class WaveSteps(Struct):
    prices: I64
    masks: I64  # [wide vector, price, 6, WIDE], if they do not change
    plane: int  # the first of those that hold the masks, if they change (gates.py); or else NOTHING
    order: I64  # [y & 1, x & 1, direction]: which of the six masks has that step
    by_bit: int  # the lines that zigzag run along y
    # A plane. If `by_bit`, the hexes that are entered diagonally from the word after; or else those whose diagonals go right.
    leaning: I64


@inline
def masks_in(steps: WaveSteps, run: Run) -> I64:
    return rest(run.memory, steps.plane * run.strips.size) if steps.plane else steps.masks


@inline
def onward(
    steps: WaveSteps, leaning: Vector, up: Vector, down: Vector, a: Vector, b: Vector, c: Vector, d: Vector
) -> tuple[Vector, Vector, Vector]:
    """From the hexes that take each kind of step, those that they enter in the word before, the same word and the next."""
    if steps.by_bit:
        upper, lower = a << 1 | b >> 1, c << 1 | d >> 1
        return up | upper & leaning, upper & ~leaning | lower & leaning, down | lower & ~leaning
    return up | a << 1 & leaning | a >> 1 & ~leaning, c << 1 | d >> 1, down | b << 1 & leaning | b >> 1 & ~leaning


@entry
def pack(steps: WaveSteps, run: Run) -> None:
    """Fill the masks, which come zeroed. The run's planes are [price, side]: the hexes that are entered by each side."""
    strips = run.strips
    for word in range(strips.count * strips.length):
        y = word % strips.length
        for price in range(len(steps.prices)):
            first = 6 * (len(steps.prices) * (word & -WIDE) + WIDE * price) + (word & (WIDE - 1))
            for at in range(12 * (y & 1), 12 * (y & 1) + 12):
                dy, dx = strips.shifts[2 * at], strips.shifts[2 * at + 1]
                if 0 <= y + dy < strips.length:
                    entered = plane(run, 6 * price + (at + 3) % 6)[word + dy]
                    leaving = shift_down(entered, 1) if dx > 0 else entered << -dx
                    steps.masks[first + WIDE * steps.order[at]] |= leaving & (EVEN_BITS << (at // 6 & 1))
