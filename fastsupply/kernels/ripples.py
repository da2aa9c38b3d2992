"""A search by waves, one cost at a time, in a rectangle of the map that grows as they spread.

Its memory is a header and some planes, which are cleared only as the rectangle takes them in. So a search from one hex
costs what it covers. The strips' length must be a multiple of WIDE.
"""

from fastsupply.kernels.compiler import inline, kernel
from fastsupply.kernels.planes import slot_of, strip_of
from fastsupply.kernels.run import NOTHING, Run, plane
from fastsupply.kernels.spans import I32, I64, rest
from fastsupply.kernels.structs import Struct
from fastsupply.kernels.vectors import WIDE, any_bit, load_wide, splat_wide, store, words_above, words_below
from fastsupply.kernels.wave_steps import WaveSteps, onward

# The header: the rectangle's strips and lines, a bit for each recent cost that reached something, and what each price reads.
FIRST, LAST, LOW, HIGH, LIVE, SOURCES = range(6)
HEADER = 5 * WIDE
# The planes. The ring has, for each recent cost, the hexes that may be left at exactly that cost, with their halos.
GOAL, REACHED, RING = range(3)
_SPARSE_LINES = 6 * WIDE  # in a taller rectangle, most vectors are behind the front


class Ripples(Struct):
    steps: WaveSteps
    ring: int  # a power of two above every price, or 0 if these steps do not suit waves
    # Planes of the run. For the first two, NOTHING stands for every hex.
    enter: int
    leave: int
    goals: I32


@inline
def row(window: I64, run: Run, number: int) -> I64:
    return rest(window, HEADER + number * run.strips.size)


@kernel
def _take_in(ripples: Ripples, window: I64, run: Run, first: int, last: int, low: int, high: int) -> None:
    for strip in range(first, last):
        for word in range(strip * run.strips.length + low, strip * run.strips.length + high, WIDE):
            goal = splat_wide(0)
            for number in range(REACHED, RING + ripples.ring):
                store(row(window, run, number), word, goal)
            for index in range(len(ripples.goals)):
                goal |= load_wide(plane(run, ripples.goals[index]), word)
            store(row(window, run, GOAL), word, goal)


@inline
def begin(ripples: Ripples, window: I64, run: Run, first: int, last: int, low: int, high: int) -> None:
    window[FIRST], window[LAST], window[LOW], window[HIGH], window[LIVE] = first, last, low, high, 0
    _take_in(ripples, window, run, first, last, low, high)


@kernel
def _share(ripples: Ripples, window: I64, run: Run, cost: int, to_left: bool, to_right: bool) -> None:
    """Take in any further strip that a cost has come to the edge of, and fill that cost's halos."""
    strips, left = run.strips, row(window, run, RING + (cost & (ripples.ring - 1)))
    if to_left and window[FIRST] > 0:
        window[FIRST] -= 1
        _take_in(ripples, window, run, window[FIRST], window[FIRST] + 1, window[LOW], window[HIGH])
    if to_right and window[LAST] < strips.count:
        window[LAST] += 1
        _take_in(ripples, window, run, window[LAST] - 1, window[LAST], window[LOW], window[HIGH])
    for strip in range(window[FIRST] + 1, window[LAST]):
        for word in range(strip * strips.length + window[LOW], strip * strips.length + window[HIGH], WIDE):
            here, beside = load_wide(left, word), load_wide(left, word - strips.length)
            store(left, word, here | beside >> strips.core)
            store(left, word - strips.length, beside | here << strips.core)


@kernel
def begin_at(ripples: Ripples, window: I64, run: Run, hex: int) -> None:
    """Start from a hex, which is no goal, and which may be left whatever `leave` says."""
    strips, slot = run.strips, slot_of(run.strips, hex)
    word, bit, strip = slot >> 6, slot & 63, strip_of(strips, slot >> 6)
    low = (word - strip * strips.length) & -WIDE
    begin(ripples, window, run, strip, strip + 1, low, low + WIDE)
    row(window, run, REACHED)[word] = row(window, run, RING)[word] = 1 << bit
    row(window, run, GOAL)[word] &= ~(1 << bit)
    window[LIVE] = 1
    _share(ripples, window, run, 0, bit == strips.halo, bit == 63 - strips.halo)


@kernel
def add_starts(ripples: Ripples, window: I64, run: Run, number: int, cost: int) -> None:
    """Reach a plane's hexes at the latest cost. The rectangle must be the whole map."""
    strips, reached, left = run.strips, row(window, run, REACHED), row(window, run, RING + (cost & (ripples.ring - 1)))
    is_live, leave_any = -(window[LIVE] & 1), -int(ripples.leave == NOTHING)
    for word in range(0, strips.count * strips.length, WIDE):
        new = load_wide(plane(run, number), word) & load_wide(strips.owned, word) & ~load_wide(reached, word)
        store(reached, word, load_wide(reached, word) | new)
        store(
            left, word, load_wide(left, word) & is_live | new & (load_wide(plane(run, ripples.leave), word) | leave_any)
        )
    window[LIVE] |= 1
    _share(ripples, window, run, cost, False, False)


@inline
def has_settled(ripples: Ripples, window: I64) -> bool:
    return window[LIVE] & ((1 << ripples.ring) - 1) == 0


@inline
def _grow(ripples: Ripples, window: I64, run: Run) -> None:
    reached, length, top, bottom = row(window, run, REACHED), run.strips.length, 0, 0
    for strip in range(window[FIRST], window[LAST]):
        top, bottom = top | reached[strip * length + window[LOW]], bottom | reached[strip * length + window[HIGH] - 1]
    if top and window[LOW] > 0:
        window[LOW] -= WIDE
        _take_in(ripples, window, run, window[FIRST], window[LAST], window[LOW], window[LOW] + WIDE)
    if bottom and window[HIGH] < length:
        window[HIGH] += WIDE
        _take_in(ripples, window, run, window[FIRST], window[LAST], window[HIGH] - WIDE, window[HIGH])


@kernel
def advance(ripples: Ripples, window: I64, run: Run, cost: int) -> bool:
    """Add the hexes that cost exactly this much to REACHED, and return whether any is a goal."""
    steps, strips, end, live = ripples.steps, run.strips, SOURCES, window[LIVE] << 1
    window[LIVE] = live
    for index in range(len(steps.prices)):
        window[end] = HEADER + strips.size * (RING + ((cost - steps.prices[index]) & (ripples.ring - 1)))
        window[end + 1] = 6 * WIDE * index
        end += 2 * (live >> steps.prices[index] & 1)
    if end == SOURCES:
        return False
    _grow(ripples, window, run)
    reached, left = row(window, run, REACHED), row(window, run, RING + (cost & (ripples.ring - 1)))
    enter, enter_any = plane(run, ripples.enter), -int(ripples.enter == NOTHING)
    leave, leave_any = plane(run, ripples.leave), -int(ripples.leave == NOTHING)
    masks, stride, is_dense = steps.masks, 6 * len(steps.prices), window[HIGH] - window[LOW] <= _SPARSE_LINES
    none = gained = goals = splat_wide(0)
    to_left = to_right = False
    for strip in range(window[FIRST], window[LAST]):
        low, high = strip * strips.length + window[LOW], strip * strips.length + window[HIGH]
        entered = rising = falling = in_strip = none
        for word in range(low, high + WIDE, WIDE):
            up = across = down = anywhere = none
            for source in range(SOURCES, 0 if is_dense or word == high else end, 2):
                anywhere |= load_wide(window, window[source] + word)
            if word < high and (is_dense or any_bit(anywhere)):
                a = b = c = d = none
                for source in range(SOURCES, end, 2):
                    hexes, at = load_wide(window, window[source] + word), stride * word + window[source + 1]
                    up, down = up | hexes & load_wide(masks, at), down | hexes & load_wide(masks, at + WIDE)
                    a, b = a | hexes & load_wide(masks, at + 2 * WIDE), b | hexes & load_wide(masks, at + 3 * WIDE)
                    c, d = c | hexes & load_wide(masks, at + 4 * WIDE), d | hexes & load_wide(masks, at + 5 * WIDE)
                up, across, down = onward(steps, load_wide(steps.leaning, word), up, down, a, b, c, d)
            if word > low:
                at = word - WIDE
                new = (entered | words_below(rising, up)) & (load_wide(enter, at) | enter_any)
                new &= load_wide(strips.owned, at) & ~load_wide(reached, at)
                store(reached, at, load_wide(reached, at) | new)
                store(left, at, new & (load_wide(leave, at) | leave_any))
                in_strip, goals = in_strip | new, goals | new & load_wide(row(window, run, GOAL), at)
            entered, rising, falling = across | words_above(falling, down), up, down
        gained |= in_strip
        to_left |= (strip == window[FIRST]) & any_bit(in_strip & 1 << strips.halo)
        to_right = any_bit(in_strip & 1 << (63 - strips.halo))
    window[LIVE] = live | any_bit(gained)
    if any_bit(gained & (1 << strips.halo | 1 << (63 - strips.halo))):
        _share(ripples, window, run, cost, to_left, to_right)
    return any_bit(goals)
