"""A slow, obvious reading of the programs that programs.py writes, on Python sets. It shares nothing with the engine."""

import heapq
from fractions import Fraction
from functools import cache

from tests.geometry import neighbour_table


class Interpreter:
    """A set of hexes is a set of flat indices, and a set of steps is a set of (origin, target)."""

    def __init__(self, game, position, markers=None):
        self.game, self.markers, self.unknowns = game, game.markers | (markers or {}), {}
        self.every = set(range(game.grid.size)) - game.missing
        self.table = neighbour_table(game.grid)
        self.pairs = {(a, b) for a in self.every for b in self.table[a] if b in self.every}
        self.stations = [self._station(position, unit) for unit in range(len(position))]
        self.known = {}

    def _station(self, position, unit):
        for _ in position:
            if position[unit] >= 0 or unit >= len(self.game.carrier) or self.game.carrier[unit] < 0:
                break
            unit = self.game.carrier[unit]
        return position[unit] if position[unit] in self.every else None

    def supplied(self):
        reads = self.game.reads
        return [
            reads[unit] is not None and self.stations[unit] in self.value(reads[unit]) for unit in range(len(reads))
        ]

    def value(self, term):
        key = term, tuple(self.unknowns.items()) if uses_unknowns(term) else ()
        if key not in self.known:
            self.known[key] = getattr(self, f"_{term.kind}")(*term.parts)
        return self.known[key]

    def _fixed(self, hexes):
        return hexes & self.every

    def _marker(self, name):
        return self.markers[name] & self.every

    def _holding(self, units):
        return {self.stations[unit] for unit in units if unit < len(self.stations)} - {None}

    def _and(self, left, right):
        return self.value(left) & self.value(right)

    def _or(self, left, right):
        return self.value(left) | self.value(right)

    def _not(self, hexes):
        return self.every - self.value(hexes)

    def _any(self, hexes):
        return self.every if self.value(hexes) else set()

    def _near(self, hexes, distance, across):
        found = self.value(hexes)
        for _ in range(distance):
            found = found | {b for a, b in self.value(across) if a in found}
        return found

    def _on(self, steps):
        return {hex for pair in self.value(steps) for hex in pair}

    def _within(self, leg, points):
        return {hex for hex, cost in self.value(leg).items() if points is None or cost <= points}

    def _unknown(self, circle, number):
        return set(self.unknowns[circle][number])

    def _least(self, circle, number):
        return self.value(circle)[number]

    def _circle(self, name, values):
        sets = [frozenset()] * len(values)
        while True:
            self.unknowns[name] = tuple(sets)
            grown = [frozenset(self.value(value)) for value in values]
            if grown == sets:
                del self.unknowns[name]
                return [set(each) for each in sets]
            sets = grown

    def _steps(self, pairs):
        return pairs & self.pairs

    def _step_marker(self, name):
        return self.markers[name] & self.pairs

    def _into(self, hexes):
        return {(a, b) for a, b in self.pairs if b in self.value(hexes)}

    def _out_of(self, hexes):
        return {(a, b) for a, b in self.pairs if a in self.value(hexes)}

    def _other_steps(self, steps):
        return self.pairs - self.value(steps)

    def _reversed(self, steps):
        return {(b, a) for a, b in self.value(steps)}

    def _links(self, kinds, opens, cut, banks_that_cut):
        """The open hexsides, each as a frozenset of its banks."""
        found = set()
        for unit, kind in opens:
            hex, sides = self.stations[unit], kinds[kind]
            here = [
                side
                for other in (self.table[hex] if hex is not None else ())
                if (side := frozenset((hex, other))) in sides
            ]
            todo, seen = here[:1], set()
            while todo:
                side = todo.pop()
                if side not in seen and len(side & self.value(cut)) < banks_that_cut:
                    seen.add(side)
                    todo += self._sharing_a_corner(side) & sides
            found |= seen
        return found

    def _sharing_a_corner(self, side):
        a, b = side
        return {frozenset((bank, c)) for c in set(self.table[a]) & set(self.table[b]) - {None} for bank in side}

    def _hubs(self, groups, open):
        return [hexes & self.value(open) for hexes in groups]

    def _leg(self, starts, steps, costs, open, stops, links, hubs):
        """Each hex's least cost. `starts` are (limit, hexes), and each is searched from by itself."""
        open, stops = self.value(open), self.value(stops)
        onward = {}
        for price, priced in costs:
            for a, b in self.value(priced) & self.value(steps):
                onward.setdefault(a, []).append((Fraction(price), b))
        links = self.value(links) if links else set()
        for side in links:
            onward[side] = [(0, other) for other in (*side, *self._sharing_a_corner(side) & links)]
            for bank in side:
                onward.setdefault(bank, []).append((0, side))
        for number, hexes in enumerate(self.value(hubs) if hubs else ()):
            onward["hub", number] = [(0, hex) for hex in hexes]
            for hex in hexes:
                onward.setdefault(hex, []).append((0, ("hub", number)))
        least = {}
        for limit, hexes in starts:
            queue, done, order = [(0, -1 - hex, hex) for hex in self.value(hexes) & open], set(), 0
            heapq.heapify(queue)
            while queue:
                cost, _, node = heapq.heappop(queue)
                is_hex = isinstance(node, int)
                if node in done or (limit is not None and cost > limit) or (is_hex and node not in open):
                    continue
                done.add(node)
                if is_hex:
                    least[node] = min(cost, least.get(node, cost))
                for price, other in () if node in stops else onward.get(node, ()):
                    heapq.heappush(queue, (cost + price, order := order + 1, other))
        return least


@cache
def uses_unknowns(term):
    return term.kind == "unknown" or (term.kind != "circle" and any(map(uses_unknowns, term.terms)))
