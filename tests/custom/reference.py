"""Custom rules, one hex and one step at a time. Python's own parser reads them, and nothing comes from the product."""

import ast
import heapq
import math
import operator
from collections import Counter
from fractions import Fraction
from functools import cache, lru_cache
from itertools import pairwise

from tests.geometry import neighbour_table

DEFAULTS = {"zoc": "near(enemy(unit.combat and unit.zoc)) and not friend(unit.combat)", "blocked": "enemy or zoc"}
SUMS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Eq: operator.eq}


@cache
def parsed(text):
    return ast.parse(text, mode="eval").body


@lru_cache(typed=True)
def normal(value):
    if isinstance(value, str):
        return value.lower().replace("-", " ").replace("_", " ")
    return value if value is None or isinstance(value, bool) else Fraction(str(value))


def holds(sign, left, right):
    if isinstance(sign, ast.In | ast.NotIn):
        return (left is not None and left in right) == isinstance(sign, ast.In)
    if isinstance(sign, ast.NotEq):
        return left is None or left != right
    return left is not None and right is not None and ORDERS[type(sign)](left, right)


class Link(tuple):
    """A step by a link, which is not the step across a hexside between the same two hexes."""

    def reversed(self):
        return Link(self[::-1])


class Reference:
    """`world` is plain data, as `worlds.random_world` makes it. A place is a hex, a step (a, b), or a Link."""

    def __init__(self, world, side, position):
        self.world, self.side, self.rules = world, side, world["supply"]
        self.hexes = set(range(world["grid"].size)) - world["missing"]
        self.around = [[hex for hex in row if hex in self.hexes] for row in neighbour_table(world["grid"])]
        self.units = [
            {"combat": True, "zoc": True, **unit, "hex": hex if hex in self.hexes else None}
            for unit, hex in zip(world["units"], position, strict=True)
        ]
        self.links = [Link(pair) for pair in set().union(*world.get("links", {}).values()) if set(pair) <= self.hexes]
        self.branches = {}  # by leg with `serves` and a relay's value, as `costs`
        self.definitions = DEFAULTS | self.rules.get("define", {})
        self.legs, self.costs, self.sets, before = {}, {}, {}, "source"
        for leg in self.rules["legs"]:
            self.legs[leg["name"]] = {
                "from": leg.get("after", before),
                "steps": True,
                "blocked": "blocked",
                "stops": False,
            } | leg
            before = leg["name"]
        for name in self.legs:
            self.solve(name)
        self.supplied = [self.passes(self.rules.get("supplied", before), unit) for unit in self.units]
        self.grade = [
            next((grade["name"] for grade in self.rules.get("grades", []) if self.passes(grade["when"], unit)), None)
            for unit in self.units
        ]

    def passes(self, test, unit):
        return unit["side"] == self.side and unit["hex"] is not None and bool(self.ask(test, unit["hex"], unit))

    def names_in(self, text):
        names = {node.id for node in ast.walk(parsed(str(text))) if isinstance(node, ast.Name)}
        return names.union(*(self.names_in(self.definitions[name]) for name in names & self.definitions.keys()))

    def behind(self, name):
        found, stack = set(), [name]
        while stack:
            leg = self.legs[stack.pop()]
            new = set().union(*(self.names_in(leg[key]) for key in ("from", "blocked", "stops"))) & self.legs.keys()
            new |= {leg["after"]} if "after" in leg else set()
            stack += new - found
            found |= new
        return found

    def solve(self, name):
        if name in self.costs:
            return
        circle = {name} | {other for other in self.behind(name) if name in self.behind(other)}
        for other in self.behind(name) - circle:
            self.solve(other)
        self.costs |= {leg: {} for leg in circle}
        self.branches |= {leg: {} for leg in circle}
        while True:
            self.sets = {}
            grown = {leg: self.spread(self.legs[leg]) for leg in circle}
            if all(grown[leg] == self.branches[leg] for leg in circle):
                return
            self.branches |= grown
            for leg in circle:
                hexes = set().union(*grown[leg].values())
                self.costs[leg] = {hex: min(each.get(hex, math.inf) for each in grown[leg].values()) for hex in hexes}

    def tie(self, leg, whose, unit):
        """The value of a unit's property that `serves` reads, as that of the "unit" or of the "relay"."""
        compared = parsed(leg["serves"])
        return next(
            normal(unit.get(each.attr)) for each in (compared.left, *compared.comparators) if each.value.id == whose
        )

    def costs_for(self, name, unit):
        if "serves" not in self.legs[name]:
            return self.costs[name]
        return self.branches[name].get(self.tie(self.legs[name], "unit", unit), {})

    def cheapest(self, leg, here, there):
        """By a step or a link."""
        link = Link((there, here) if leg.get("direction") == "inward" else (here, there))
        prices = [self.price(leg, (here, there))] if there in self.around[here] else []
        return min([*prices, self.price(leg, Link((here, there))) if link in self.links else math.inf])

    def price(self, leg, step):
        if leg.get("direction") == "inward":
            step = step.reversed() if isinstance(step, Link) else step[::-1]
        if not self.ask(leg.get("links", False) if isinstance(step, Link) else leg["steps"], step):
            return math.inf
        table = self.rules["costs"][leg["costs"]] if "costs" in leg else {}

        def number(price):
            price = "barred" if price == "barred" else self.ask(price)
            return math.inf if price == "barred" else price

        along, enter, cross = (
            [number(price) for key, price in table.get(part, {}).items() if self.ask(key, step)]
            for part in ("along", "enter", "cross")
        )
        return min(along) if along else max(enter or [number(table.get("default", 1))]) + sum(cross)

    def starts(self, leg):
        """Each hex where it may start, with the relay there, the value that this serves, and what has been spent."""
        relays = (
            [unit for unit in self.units if self.passes(leg["relay"], unit)]
            if "relay" in leg
            else [{"hex": hex} for hex in self.hexes]
        )
        for relay in relays:
            hex, value = relay["hex"], self.tie(leg, "relay", relay) if "serves" in leg else "all"
            spent = self.costs[leg["after"]].get(hex) if "after" in leg else 0
            is_open = leg.get("exempt") in ("start", "both") or not self.ask(leg["blocked"], hex)
            if is_open and value is not None and spent is not None and self.ask(leg["from"], hex, relay):
                yield hex, relay, value, spent

    def spread(self, leg):
        blocked, stops = ({hex for hex in self.hexes if self.ask(leg[key], hex)} for key in ("blocked", "stops"))
        price, found = leg.setdefault("price", cache(lambda *step: self.cheapest(leg, *step))), {}
        alike, closed = {}, stops | blocked  # starts share a search, unless only their own path may leave them
        for start, relay, value, spent in self.starts(leg):
            limit = self.ask(leg["limit"], None, relay) if "limit" in leg else math.inf
            is_exempt = start in closed and leg.get("exempt") in ("start", "both")
            alike.setdefault((value, limit, start if is_exempt else None), []).append((spent, start))
        for (value, limit, exempt), starts in alike.items():
            queue, seen, least = sorted(starts), set(), found.setdefault(value, {})
            while queue and limit is not None:
                cost, hex = heapq.heappop(queue)
                if hex in seen or cost > limit or cost == math.inf:
                    continue
                seen.add(hex)
                least[hex] = min(cost, least.get(hex, cost))
                if hex in closed and hex != exempt:
                    continue
                for onward in {*self.around[hex], *(end for link in self.links if hex in link for end in link)} - {hex}:
                    if onward not in blocked or leg.get("exempt") in ("end", "both"):
                        heapq.heappush(queue, (cost + price(hex, onward), onward))
        return found

    def ask(self, given, place=None, unit=None):
        return self.value(parsed(given), place, unit) if isinstance(given, str) else normal(given)

    def value(self, node, place, unit):
        def of(inner):
            return self.value(inner, place, unit)

        match node:
            case ast.Constant():
                return normal(node.value)
            case ast.Tuple():
                return [of(item) for item in node.elts]
            case ast.Attribute():
                return normal(unit.get(node.attr))
            case ast.BoolOp():
                return (all if isinstance(node.op, ast.And) else any)(map(of, node.values))
            case ast.UnaryOp(op=ast.Not()):
                return not of(node.operand)
            case ast.UnaryOp():
                return None if of(node.operand) is None else -of(node.operand)
            case ast.IfExp():
                return of(node.body if of(node.test) else node.orelse)
            case ast.BinOp():
                left, right = of(node.left), of(node.right)
                return None if left is None or right is None else SUMS[type(node.op)](left, right)
            case ast.Compare():
                pairs = pairwise(map(of, [node.left, *node.comparators]))
                return all(holds(sign, *pair) for sign, pair in zip(node.ops, pairs, strict=True))
            case ast.Name():
                return self.named(node.id, place, unit)
        if node.func.id in ("into", "out_of"):
            return self.value(node.args[0], place[node.func.id == "into"], None)
        if node.func.id == "cost":
            return self.costs_for(node.args[0].id, unit).get(place, math.inf)
        if node.func.id == "flanked":
            ends = [] if isinstance(place, Link) else self.ends_of(place)
            return bool(ends) and all(end in self.hexes and self.value(node.args[0], end, None) for end in ends)
        is_own = any("serves" in self.legs.get(getattr(each, "id", None), {}) for each in node.args)
        key = node, is_own and repr(sorted((unit | {"hex": None}).items()))
        if key not in self.sets:
            self.sets[key] = self.called(
                node.func.id, node.args, {each.arg: each.value for each in node.keywords}, unit
            )
        return (place[1] if isinstance(place, tuple) else place) in self.sets[key]

    def ends_of(self, step):
        """The two hexes at the ends of a hexside."""
        ring = neighbour_table(self.world["grid"])[step[0]]
        return [ring[(ring.index(step[1]) + turn) % 6] for turn in (1, -1)] if step[1] in ring else []

    def named(self, name, place, unit):
        world, hex = self.world, place[1] if isinstance(place, tuple) else place
        if name in ("true", "false"):
            return name == "true"
        if name in ("side", "weather"):
            return normal(self.side if name == "side" else world["weather"])
        if name in self.definitions or name in ("friend", "enemy"):
            return self.ask(self.definitions.get(name, f"{name}(true)"), place, unit)
        if name in self.legs:
            return hex in self.costs_for(name, unit)
        if name in world.get("links", {}):
            return isinstance(place, Link) and place in world["links"][name]
        if name in world.get("places", {}):
            return hex == world["places"][name]
        for key in ("routes", "hexsides", "hexside_markers"):
            if name in world[key]:
                return not isinstance(place, Link) and place in world[key][name]
        if name == "source":
            return hex in world["sources"][self.side]
        return hex in world["terrain" if name in world["terrain"] else "markers"][name]

    def called(self, name, arguments, keywords, asker):
        def keyword(key, usual, place=None, unit=None):
            return self.value(keywords[key], place, unit) if key in keywords else usual

        if name in ("friend", "enemy"):
            totals = Counter()
            for unit in self.units:
                if (unit["side"] == self.side) == (name == "friend") and self.value(arguments[0], None, unit):
                    totals[unit["hex"]] += keyword("by", 1, None, unit) or 0
            return {hex for hex, total in totals.items() if total >= keyword("at_least", 1)}
        steps = [(hex, onward) for hex in self.hexes for onward in self.around[hex]]
        if name == "on":
            return {hex for step in steps + self.links if self.value(arguments[0], step, None) for hex in step}
        found = {hex for hex in self.hexes if self.value(arguments[0], hex, asker)}
        rings = neighbour_table(self.world["grid"])
        if name == "any":
            return self.hexes if found else set()
        if name == "beside":
            return {hex for hex in self.hexes if len(found.intersection(rings[hex])) >= keyword("at_least", 1)}
        if name == "between":
            return {
                hex for hex in self.hexes if any({rings[hex][side], rings[hex][side + 3]} <= found for side in range(3))
            }
        for _ in range(int(self.value(arguments[1], None, None)) if arguments[1:] else 1):
            found |= {b for a, b in steps if a in found and keyword("across", True, (a, b))} | {
                link[1] for link in self.links if link[0] in found and keyword("links", False, link)
            }
        return found
