"""Longer legs with a few small prices: Dial's algorithm over the whole map, with a plane for each bucket.

A byte for each vector says whether anything is due there, so a wave costs what its front does.
"""

from fastsupply.kernels.compiler import inline, kernel, linked
from fastsupply.kernels.hops import END, HOP, PRICE, START, is_allowed
from fastsupply.kernels.planes import bit_at, clear_words, set_bit, step
from fastsupply.kernels.run import NOTHING, Run, Worker, plane
from fastsupply.kernels.spans import I32, I64, U8, part, rest
from fastsupply.kernels.stencils import masks_of
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import (
    LANES,
    Vector,
    any_bit,
    lanes_set,
    load,
    lowest_bit,
    splat,
    store,
    test_bytes,
    without_lowest,
)
from fastsupply.kernels.windows import PlaneLeg


class Waves(Struct):
    """Working memory, all zero between searches."""

    buckets: I64
    due: U8  # a row for each bucket, in which `vectors` is a multiple of 64
    vectors: int
    # These two have a `margin` of words on either side, where the outer strips' halos fall.
    margin: int
    wave: I64
    touched: U8  # by vector: the wave is in it or next to it
    digits: I64  # if not empty, planes that take each hex's cost in binary


@inline
def _add_to_wave(waves: Waves, at: int, bits: Vector) -> None:
    """Mark the vectors that hold the words on either side too. Which lanes have bits is random, so nothing branches."""
    store(waves.wave, at, load(waves.wave, at) | bits)
    lanes = lanes_set(bits)
    words = (lanes | lanes << 1 | lanes << 2) << (
        (at - 1) & 3
    )  # bit 0 is the first word of the vector that holds at - 1
    waves.touched[(at - 1) >> 2] |= words & 0x00F != 0
    waves.touched[((at - 1) >> 2) + 1] |= words & 0x0F0 != 0
    waves.touched[((at - 1) >> 2) + 2] |= words & 0xF00 != 0


@kernel
def _advance(leg: PlaneLeg, waves: Waves, run: Run, starts: I64, cost: int) -> bool:
    """Reach what is due at this cost, and make the wave those hexes that may be left. Returns whether any was due."""
    strips, slot, found = run.strips, cost & (leg.ring - 1), 0
    bucket, due = part(waves.buckets, slot, strips.size), part(waves.due, slot, waves.vectors)
    reached, enter = plane(run, leg.output + leg.outputs - 1), plane(run, leg.enter)
    for group in range(0, waves.vectors, 64):
        vectors = test_bytes(due, group, 1)
        found |= vectors
        while vectors:
            vector = group + lowest_bit(vectors)
            vectors, word, due[vector] = without_lowest(vectors), LANES * vector, 0
            old = load(reached, word)
            new = (load(bucket, word) & load(enter, word) | load(starts, word)) & load(strips.owned, word) & ~old
            store(bucket, word, splat(0))
            store(reached, word, old | new)
            digits = cost if len(waves.digits) else 0
            while digits:
                at = lowest_bit(digits) * strips.size + word
                store(waves.digits, at, load(waves.digits, at) | new)
                digits &= digits - 1
            new = new if leg.leave == NOTHING else new & load(plane(run, leg.leave), word)
            # One step crosses only the innermost bit of a halo.
            before, after = (new & 1 << strips.halo) << strips.core, (new & 1 << (63 - strips.halo)) >> strips.core
            _add_to_wave(waves, waves.margin + word, new)
            if any_bit(before | after):
                _add_to_wave(waves, waves.margin + word - strips.length, before)
                _add_to_wave(waves, waves.margin + word + strips.length, after)
    return found != 0


@kernel
def _send_hops(leg: PlaneLeg, waves: Waves, run: Run, cost: int) -> None:
    wave, reached = rest(waves.wave, waves.margin), plane(run, leg.output + leg.outputs - 1)
    for index in range(len(leg.hops) // HOP):
        hop = part(leg.hops, index, HOP)
        if bit_at(wave, hop[START]) and not bit_at(reached, hop[END]) and is_allowed(run, hop):
            if cost + hop[PRICE] <= leg.limits[leg.outputs - 1]:
                slot = (cost + hop[PRICE]) & (leg.ring - 1)
                set_bit(part(waves.buckets, slot, run.strips.size), hop[END])
                waves.due[slot * waves.vectors + hop[END] // (64 * LANES)] = 1


@kernel
def _send(leg: PlaneLeg, waves: Waves, run: Run, cost: int) -> None:
    """Add what the wave enters to the bucket of each price, and wipe it."""
    strips, wave, margin = run.strips, waves.wave, waves.margin
    reached, enter = plane(run, leg.output + leg.outputs - 1), plane(run, leg.enter)
    prices = len(leg.stencils)
    while prices and cost + leg.stencils[prices - 1].price > leg.limits[leg.outputs - 1]:
        prices -= 1
    before = splat(0)  # a vector that is touched after a gap has nothing to take from the one before
    for group in range(0, len(waves.touched), 64):
        vectors = test_bytes(waves.touched, group, 1)
        while vectors:
            vector = group + lowest_bit(vectors)
            vectors, word, waves.touched[vector] = without_lowest(vectors), LANES * vector - margin, 0
            here = load(wave, word + margin)
            store(wave, word + margin, splat(0))
            if 0 <= word < strips.words:
                after = load(wave, word + margin + LANES)
                free = load(enter, word) & load(strips.owned, word) & ~load(reached, word)
                for index in range(prices):
                    stencil = leg.stencils[index]
                    slot, entered = (
                        (cost + stencil.price) & (leg.ring - 1),
                        step(masks_of(stencil, run), word, before, here, after) & free,
                    )
                    store(
                        waves.buckets,
                        slot * strips.size + word,
                        load(waves.buckets, slot * strips.size + word) | entered,
                    )
                    waves.due[slot * waves.vectors + (word >> 2)] |= any_bit(entered)
            before = here


@kernel
def search(leg: PlaneLeg, waves: Waves, run: Run) -> int:
    """Fill the outputs, and return the cost at which the last wave died, or else the limit plus one."""
    strips, reached = run.strips, plane(run, leg.output + leg.outputs - 1)
    clear_words(reached, 0, strips.words)
    cost = idle = started = done = 0
    while done < leg.outputs:
        starts = plane(run, NOTHING)
        if started < len(leg.starts) and leg.heads[started] == cost:
            starts, started = plane(run, leg.starts[started]), started + 1
            due = rest(waves.due, (cost & (leg.ring - 1)) * waves.vectors)
            for word in range(0, strips.words, LANES):
                due[(word >> 2)] |= any_bit(load(starts, word))
        idle += 1
        if _advance(leg, waves, run, starts, cost):
            _send_hops(leg, waves, run, cost)
            _send(leg, waves, run, cost)
            idle = 0
        finished = idle >= leg.ring and started == len(leg.starts)
        while done < leg.outputs and (finished or leg.limits[done] == cost):
            for word in range(0, strips.words if done < leg.outputs - 1 else 0, LANES):
                store(plane(run, leg.output + done), word, load(reached, word))
            done += 1
        if finished:
            return cost
        cost += 1
    return cost


@linked
def evaluate(leg: PlaneLeg, waves: Waves, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    search(leg, waves, run)
