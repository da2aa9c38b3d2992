"""Short legs with a few small prices, searched in a rectangle of the map at a time.

A ring of rows holds, for each recent cost, the hexes that may be left for that much or less. What a cost reaches is
then one step, at each price, from the row of that much less. Reading the steps' masks is most of the work, so a few
vectors go through a *block* of several costs while their masks are in the first-level cache, each cost a vector behind
the last. Neighbouring strips swap their halos after each block, so a halo need be no wider than a block is long.

Rectangles are in the strips' own x and y, and each runs from its first to just before its last. The strips' length
must be a multiple of WIDE.
"""

from fastsupply.kernels.changes import commit, entries_of, publish
from fastsupply.kernels.compiler import call, inline, kernel, linked
from fastsupply.kernels.planes import Strips, strip_at, strip_of
from fastsupply.kernels.run import NOTHING, Nothing, Run, Worker, plane, share_of
from fastsupply.kernels.spans import I32, I64, part, rest
from fastsupply.kernels.vectors import (
    WIDE,
    any_bit,
    bits_below,
    highest_bit,
    load_wide,
    lowest_bit,
    splat_wide,
    store,
    words_above,
    words_below,
)
from fastsupply.kernels.wave_steps import masks_in, onward
from fastsupply.kernels.windows import PlaneLeg, watched_change

MOST_RADIUS = 32  # no more than a strip's core, so that a margin is one strip
LEFT, RIGHT, LOW, HIGH, BOX = range(5)  # the words of a rectangle
FIRST_STRIP, LAST_STRIP, WAVE_TILE = range(BOX, BOX + 3)  # a tile is a rectangle, and the strips to copy out
MOST_BOXES, BOX_SIZE = 32, 96  # for a repair: how many rectangles of changes, and how far each may stretch
MOST_BLOCK, CHUNK = 4, 6 * WIDE  # costs, and the lines that go through them together
# What each cost of a block needs: three vectors that it carries from chunk to chunk, and then these words.
TOP, END, PRICES, STARTS, WAS_REACHED, REACHED, WAS_LEFT, LEFT_AT, SOURCES = range(3 * WIDE, 3 * WIDE + 9)
LEVEL = 7 * WIDE  # leaves room for a source for each price
# The window holds those, these words, and the rectangles of a repair. Then come a row for each output, and the ring.
PITCH, ROW, ORIGIN = range(MOST_BLOCK * LEVEL, MOST_BLOCK * LEVEL + 3)
BOXES = PITCH + WIDE
HEADER = BOXES + BOX * MOST_BOXES


@inline
def _row_at(window: I64, row: int, strip: int) -> int:
    """Where line 0 of a strip would be in a row of the window."""
    return window[ORIGIN] + row * window[ROW] + strip * window[PITCH]


@inline
def _advance(leg: PlaneLeg, run: Run, window: I64, level: I64, strip: int, low: int, high: int) -> None:
    """Take steps from lines `low` to `high` of a strip. Each vector of them completes the vector before."""
    top, end = level[TOP], level[END]
    steps, first_word, none, prices = leg.waves, strip * run.strips.length, splat_wide(0), level[PRICES]
    stride, rows = 6 * len(steps.prices), _row_at(window, 0, strip)
    masks, leaning = rest(masks_in(steps, run), stride * first_word), rest(steps.leaning, first_word)
    enter, leave = rest(plane(run, leg.enter), first_word), rest(plane(run, leg.leave), first_word)
    starts, cheapest = rest(plane(run, level[STARTS]), first_word), rows + level[SOURCES]
    was_reached, reached = rows + level[WAS_REACHED], rows + level[REACHED]
    was_left, left = rows + level[WAS_LEFT], rows + level[LEFT_AT]
    entered, rising = load_wide(level, 0), load_wide(level, WIDE)
    falling = load_wide(level, 2 * WIDE) if low > top else none
    y = low
    while y < high:
        up = across = down = none
        if y < end and prices and any_bit(load_wide(window, cheapest + y)):
            a = b = c = d = none
            index = 0
            while index < prices:
                hexes, at = load_wide(window, rows + level[SOURCES + index] + y), stride * y + 6 * WIDE * index
                up, down = up | hexes & load_wide(masks, at), down | hexes & load_wide(masks, at + WIDE)
                a, b = a | hexes & load_wide(masks, at + 2 * WIDE), b | hexes & load_wide(masks, at + 3 * WIDE)
                c, d = c | hexes & load_wide(masks, at + 4 * WIDE), d | hexes & load_wide(masks, at + 5 * WIDE)
                index += 1
            up, across, down = onward(steps, load_wide(leaning, y), up, down, a, b, c, d)
        if y > top:
            at = y - WIDE
            now = (entered | words_below(rising, up)) & load_wide(enter, at)
            now |= load_wide(window, was_reached + at) | load_wide(starts, at)
            onwards = now if leg.leave == NOTHING else now & load_wide(leave, at)
            store(window, left + at, onwards | load_wide(window, was_left + at))
            store(window, reached + at, now)
        entered, rising, falling, y = across | words_above(falling, down), up, down, y + WIDE
    store(level, 0, entered)
    store(level, WIDE, rising)
    store(level, 2 * WIDE, falling)


@inline
def _swap_halos(window: I64, level: I64, strip: int, core: int) -> None:
    """Between a strip and the one before, in the row that a level has just written."""
    pitch, row = window[PITCH], _row_at(window, 0, strip) + level[LEFT_AT]
    for at in range(row + level[TOP], row + level[END], WIDE):
        here, beside = load_wide(window, at), load_wide(window, at - pitch)
        store(window, at, here | beside >> core)
        store(window, at - pitch, beside | here << core)


@inline
def _lines_within(strips: Strips, low: int, high: int, radius: int) -> tuple[int, int]:
    return max(low - radius, 0) & -WIDE, min(high + radius + WIDE - 1, strips.length) & -WIDE


@inline
def _strips_within(strips: Strips, left: int, right: int, radius: int) -> tuple[int, int]:
    """The strips that own a rectangle, and any more that its margin needs beyond their halos."""
    beyond = max(radius - strips.halo, 0)
    return strip_at(strips, left - beyond), strip_at(strips, right - 1 + beyond) + 1


@linked
def fill(leg: PlaneLeg, run: Run, window: I64, left: int, right: int, low: int, high: int) -> None:
    """Work out the outputs in a rectangle. The search begins a radius wider, and narrows as its points run out."""
    steps, strips, radius, limit = leg.waves, run.strips, leg.radius, leg.limits[leg.outputs - 1]
    (top, end), (first, last) = _lines_within(strips, low, high, radius), _strips_within(strips, left, right, radius)
    size = window[ROW] = (end - top) * (last - first)
    window[PITCH], window[ORIGIN] = end - top, HEADER - top - first * (end - top)
    for at in range(HEADER, HEADER + size, WIDE):
        store(window, at, splat_wide(0))
    block, chunk = min(strips.halo, MOST_BLOCK), CHUNK if end - top > 2 * CHUNK else 3 * CHUNK
    first_cost = started = done = prices = turn = was_reached = was_left = 0
    while first_cost <= limit:
        levels = min(block, limit + 1 - first_cost)
        first, last = _strips_within(strips, left, right, radius)
        for number in range(levels):
            level, cost = part(window, number, LEVEL), first_cost + number
            radius -= (radius - 1) * steps.prices[0] > limit - cost
            level[TOP], level[END] = _lines_within(strips, low, high, radius)
            starting = started < len(leg.starts) and leg.heads[started] == cost
            level[STARTS], started = leg.starts[started] if starting else NOTHING, started + starting
            prices += prices < len(steps.prices) and steps.prices[prices] == cost
            for index in range(prices):
                earlier = turn - steps.prices[index]
                level[SOURCES + index] = (leg.outputs + earlier + leg.ring * (earlier < 0)) * size
            level[PRICES], level[WAS_REACHED], level[WAS_LEFT] = prices, was_reached, was_left
            was_reached = level[REACHED] = done * size
            was_left = level[LEFT_AT] = (leg.outputs + turn) * size
            done, turn = done + (cost == leg.limits[done]), (turn + 1) * (turn + 1 < leg.ring)
        first_cost += levels
        for strip in range(first, last):
            y = window[TOP]
            while y < window[END] + levels * WIDE:
                for number in range(levels):
                    level = part(window, number, LEVEL)
                    lines = max(y - number * WIDE, level[TOP]), min(y + chunk - number * WIDE, level[END] + WIDE)
                    if lines[0] < lines[1]:
                        _advance(leg, run, window, level, strip, lines[0], lines[1])
                y += chunk
            for number in range(levels if strip > first and first_cost <= limit else 0):
                _swap_halos(window, part(window, number, LEVEL), strip, strips.core)


@linked
def evaluate(leg: PlaneLeg, _: Nothing, run: Run, worker: Worker, slots: I32, task: int, shares: int) -> None:
    strips, window = run.strips, worker.window
    first, last = share_of(len(leg.tiles) // WAVE_TILE, task, shares)
    for index in range(first, last):
        tile = part(leg.tiles, index, WAVE_TILE)
        call(leg.fill, (leg, run, window, tile[LEFT], tile[RIGHT], tile[LOW], tile[HIGH]))
        for number in range(leg.outputs):
            for strip in range(tile[FIRST_STRIP], tile[LAST_STRIP]):
                output, found = plane(run, leg.output + number), _row_at(window, number, strip)
                for y in range(tile[LOW], tile[HIGH], WIDE):
                    word = strip * strips.length + y
                    store(output, word, load_wide(window, found + y) & load_wide(strips.owned, word))


@inline
def _bits_between(strips: Strips, strip: int, left: int, right: int) -> int:
    return bits_below(right - strip * strips.core) & ~bits_below(left - strip * strips.core)


@kernel
def _narrow_to_friends(run: Run, box: I64) -> None:
    """Shrink a rectangle to the friendly units in it. If there are none, it is left with no width."""
    strips, friends, others = run.strips, plane(run, run.friends), plane(run, run.other_friends)
    left, right, low, high = box[RIGHT], box[LEFT], box[HIGH], box[LOW]
    for strip in range(strip_at(strips, box[LEFT]), strip_at(strips, box[RIGHT] - 1) + 1):
        first, found = strip * strips.length, 0
        inside = _bits_between(strips, strip, box[LEFT], box[RIGHT]) & strips.inside[first]
        top, bottom = first + box[LOW], first + box[HIGH]
        while top < bottom and not (friends[top] | others[top]) & inside:
            top += 1
        while top < bottom and not (friends[bottom - 1] | others[bottom - 1]) & inside:
            bottom -= 1
        for word in range(top, bottom):
            found |= (friends[word] | others[word]) & inside
        if found:
            left = min(left, strip * strips.core + lowest_bit(found))
            right = strip * strips.core + highest_bit(found) + 1
            low, high = min(low, top - first), max(high, bottom - first)
    box[LEFT], box[RIGHT], box[LOW], box[HIGH] = left, right, low, high


@kernel
def _redo(leg: PlaneLeg, run: Run, box: I64) -> None:
    strips, window = run.strips, run.worker.window
    call(leg.fill, (leg, run, window, box[LEFT], box[RIGHT], box[LOW], box[HIGH]))
    for number in range(leg.outputs):
        output = plane(run, leg.output + number)
        for strip in range(strip_at(strips, box[LEFT]), strip_at(strips, box[RIGHT] - 1) + 1):
            first, found = strip * strips.length, _row_at(window, number, strip)
            inside = _bits_between(strips, strip, box[LEFT], box[RIGHT])
            for y in range(box[LOW], box[HIGH]):
                flips = (window[found + y] ^ output[first + y]) & inside & strips.owned[first + y]
                if flips:
                    commit(run, leg.output + number, first + y, flips)


@kernel
def _add_box(boxes: I64, count: int, left: int, right: int, y: int, reach: int) -> int:
    """Cover all within `reach` of a run of hexes, by stretching a rectangle that it touches if that is not too large.

    Returns the number of rectangles, which is above MOST_BOXES if there is no room for another.
    """
    left, right, low, high = left - reach, right + reach, y - reach, y + 1 + reach
    for index in range(count - 1, -1, -1):
        box = part(boxes, index, BOX)
        if left <= box[RIGHT] and box[LEFT] <= right and low <= box[HIGH] and box[LOW] <= high:
            width, height = max(right, box[RIGHT]) - min(left, box[LEFT]), max(high, box[HIGH]) - min(low, box[LOW])
            if max(width, height) <= BOX_SIZE + 2 * reach:
                box[LEFT], box[RIGHT] = min(left, box[LEFT]), max(right, box[RIGHT])
                box[LOW], box[HIGH] = min(low, box[LOW]), max(high, box[HIGH])
                return count
    if count < MOST_BOXES:
        box = part(boxes, count, BOX)
        box[LEFT], box[RIGHT], box[LOW], box[HIGH] = left, right, low, high
    return count + 1


@kernel
def _publish_outputs(leg: PlaneLeg, run: Run, first: int) -> None:
    """Publish each output. Their log entries are interleaved, so they are first grouped at the end and moved back."""
    log, size, last = run.log, run.strips.size, run.logged
    end = last
    for number in range(leg.output, leg.output + leg.outputs):
        start = end
        for at in range(first, last, 2):
            if number * size <= log[at] < (number + 1) * size:
                log[end], log[end + 1] = log[at], log[at + 1]
                end += 2
        run.logged = end - last + first
        publish(run, number, start - last + first)
    for at in range(first, last):
        log[at] = log[at - first + last]


@linked
def repair(leg: PlaneLeg, _: Nothing, run: Run) -> int:
    """Search again in a rectangle round each group of changes, unless those would add up to more than the map."""
    strips, reach, boxes = run.strips, plane(run, leg.output + leg.outputs - 1), rest(run.worker.window, BOXES)
    count, words, logged = 0, 0, run.logged
    for index in range(len(leg.watched)):
        first, last = entries_of(run, leg.watched[index])
        for at in range(first, last, 2):
            word, bits = watched_change(leg, run, reach, index, at)
            if bits:
                strip = strip_of(strips, word)
                left, right = strip * strips.core + lowest_bit(bits), strip * strips.core + highest_bit(bits) + 1
                count = _add_box(boxes, count, left, right, word - strip * strips.length, leg.reaches[index])
                if count > MOST_BOXES:
                    return 0
    for index in range(count):
        box = part(boxes, index, BOX)
        box[LOW], box[HIGH] = max(box[LOW], 0), min(box[HIGH], strips.lines)
        if run.count_only & leg.only_counted:
            _narrow_to_friends(run, box)
        if box[LEFT] < box[RIGHT]:
            words += (strip_at(strips, box[RIGHT] - 1) + 1 - strip_at(strips, box[LEFT])) * (box[HIGH] - box[LOW])
    if words > strips.words:
        return 0
    for index in range(count):
        if boxes[BOX * index + LEFT] < boxes[BOX * index + RIGHT]:
            _redo(leg, run, part(boxes, index, BOX))
    if leg.outputs == 1:
        publish(run, leg.output, logged)
    else:
        _publish_outputs(leg, run, logged)
    return 1
