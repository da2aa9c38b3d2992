"""Priced steps as waves.py reads them: six masks a price, which sit on the hex that is stepped from.

So all prices can be gathered first, and moved to the neighbouring hexes once. The masks are in the order that
`onward` takes them. Which way a diagonal step goes depends on its line of hexes, and `leaning` says that.
"""

from fastsupply.kernels.changes import entries_of, entry_at, invert
from fastsupply.kernels.compiler import entry, inline, kernel, linked
from fastsupply.kernels.planes import EVEN_BITS
from fastsupply.kernels.run import Nothing, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import WIDE, Vector, shift_down


class WaveSteps(Struct):
    prices: I64
    masks: I64  # [wide vector, price, 6, WIDE], if they do not change
    sides: I32  # [price, 6]: the planes of the hexes that are entered by each side
    plane: int  # the first of those that hold the masks, if they change; or else NOTHING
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


@inline
def _first_mask(steps: WaveSteps, price: int, word: int) -> int:
    return 6 * (len(steps.prices) * (word & -WIDE) + WIDE * price) + (word & (WIDE - 1))


@kernel
def _pack(steps: WaveSteps, run: Run, price: int, word: int, masks: I64, first: int) -> None:
    strips, y = run.strips, word % run.strips.length
    for number in range(6):
        masks[first + WIDE * number] = 0
    for at in range(12 * (y & 1), 12 * (y & 1) + 12):
        dy, dx = strips.shifts[2 * at], strips.shifts[2 * at + 1]
        if 0 <= y + dy < strips.length:
            entered = plane(run, steps.sides[6 * price + (at + 3) % 6])[word + dy]
            leaving = shift_down(entered, 1) if dx > 0 else entered << -dx
            masks[first + WIDE * steps.order[at]] |= leaving & (EVEN_BITS << (at // 6 & 1))


@inline
def _pack_all(steps: WaveSteps, run: Run) -> None:
    for word in range(run.strips.count * run.strips.length):
        for price in range(len(steps.prices)):
            _pack(steps, run, price, word, masks_in(steps, run), _first_mask(steps, price, word))


@entry
def pack(steps: WaveSteps, run: Run) -> None:
    _pack_all(steps, run)


@linked
def evaluate(steps: WaveSteps, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    _pack_all(steps, run)


@linked
def repair(steps: WaveSteps, _: Nothing, run: Run) -> int:
    """Follow a change in the sides. Nothing is published, since the leg watches the sides itself."""
    strips, found = run.strips, run.worker.window
    for side in range(len(steps.sides)):
        first, last = entries_of(run, steps.sides[side])
        for at in range(first, last, 2):
            changed = entry_at(run, steps.sides[side], at)[0]
            for word in range(max(changed - 1, 0), min(changed + 2, strips.count * strips.length)):
                _pack(steps, run, side // 6, word, found, 0)
                for cell in range(0, 6 * WIDE, WIDE):
                    index = steps.plane * strips.size + _first_mask(steps, side // 6, word) + cell
                    if run.memory[index] != found[cell]:
                        invert(run, index, run.memory[index] ^ found[cell])
    return 1
