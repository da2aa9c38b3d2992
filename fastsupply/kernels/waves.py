"""Legs with a few small prices: Dial's algorithm with a plane for each bucket, and a stencil for each price."""

from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.planes import clear_words, fetch_halos, step
from fastsupply.kernels.run import NOTHING, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, part, rest
from fastsupply.kernels.stencils import masks_of
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import LANES, any_bit, load, lowest_bit, splat, store
from fastsupply.kernels.windows import WINDOW, Leg

# A search's rows, which are planes or windows: what has been reached, the wave, and then the buckets.
REACHED, WAVE, BUCKETS = range(3)


class Waves(Struct):
    """Working memory for a search of the whole map."""

    rows: I64
    digits: I64  # if not empty, planes that take each hex's cost in Gray code; they come zeroed


@inline
def _send(leg: Leg, run: Run, rows: I64, size: int, shift: int, first: int, last: int, cost: int) -> None:
    """Add what the wave enters to the bucket of each price."""
    wave = part(rows, WAVE, size)
    for index in range(len(leg.stencils)):
        arrival = cost + leg.stencils[index].price
        if arrival > leg.limits[leg.outputs - 1]:
            break
        stencil, bucket = masks_of(leg.stencils[index], run), part(rows, BUCKETS + (arrival & (leg.ring - 1)), size)
        before, here = splat(0), load(wave, first + shift)
        for word in range(first, last, LANES):
            after = load(wave, word + shift + LANES)
            if any_bit(before | here | after):
                store(bucket, word + shift, load(bucket, word + shift) | step(stencil, word, before, here, after))
            before, here = here, after


@kernel
def search(leg: Leg, run: Run, rows: I64, size: int, first: int, last: int, outputs: I64, digits: I64) -> int:
    """Search words `first` to `last`, and return the cost at which the last wave died, or else the limit plus one.

    Rows and outputs are `size` words apart, and start at word `first`. If they are whole planes, strips trade halos.
    """
    strips, shift, whole = run.strips, -first, size == run.strips.size and last - first == run.strips.words
    for row in range(BUCKETS + leg.ring):
        clear_words(part(rows, row, size), 0, last + shift + LANES)
    reached, wave, enter = part(rows, REACHED, size), part(rows, WAVE, size), plane(run, leg.enter)
    leave, leave_any = plane(run, leg.leave), -int(leg.leave == NOTHING)
    cost = idle = started = done = 0
    while done < leg.outputs:
        bucket, found = part(rows, BUCKETS + (cost & (leg.ring - 1)), size), splat(0)
        if len(digits) and cost:
            # One digit changes at each cost, so a hex's digit is how often it changed before the hex was reached.
            digit = part(digits, lowest_bit(cost), size)
            for word in range(first, last, LANES):
                store(digit, word, load(digit, word) ^ ~load(reached, word))
        starting = started < len(leg.starts) and leg.heads[started] == cost
        starts = plane(run, leg.starts[started] if starting else NOTHING)
        started += starting
        for word in range(first, last, LANES):
            old = load(reached, word + shift)
            new = (load(bucket, word + shift) & load(enter, word) | load(starts, word)) & ~old
            store(reached, word + shift, old | new)
            store(wave, word + shift, new & (load(leave, word) | leave_any))
            store(bucket, word + shift, splat(0))
            found |= new
        idle = 0 if any_bit(found) else idle + 1
        finished = idle >= leg.ring and started == len(leg.starts)
        while done < leg.outputs and (finished or leg.limits[done] == cost):
            for word in range(first, last, LANES):
                store(outputs, done * size + word + shift, load(reached, word + shift) & load(strips.owned, word))
            done += 1
        if finished:
            return cost
        if not idle:
            if whole:
                fetch_halos(strips, wave, first, last)
            _send(leg, run, rows, size, shift, first, last, cost)
        cost += 1
    return cost


@linked
def fill(leg: Leg, run: Run, window: I64, low: int, high: int) -> int:
    first, last = max(low - leg.radius, 0) & -LANES, min((high + leg.radius + LANES - 1) & -LANES, run.strips.words)
    search(leg, run, rest(window, leg.outputs * WINDOW), WINDOW, first, last, window, part(window, 0, 0))
    return -first


@linked
def evaluate(leg: Leg, waves: Waves, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    size = run.strips.size
    search(leg, run, waves.rows, size, 0, run.strips.words, rest(run.memory, leg.output * size), waves.digits)
