"""Custom rules, one hex and one step at a time. Python's own parser reads them, and nothing comes from the product."""

import ast
import heapq
import math
import operator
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


class Reference:
    """`world` is plain data, as `worlds.random_world` makes it. A place is a hex, or a step (a, b)."""

    def __init__(self, world, side, position):
        self.world, self.side, self.rules = world, side, world["supply"]
        self.hexes = set(range(world["grid"].size)) - world["missing"]
        self.around = [[hex for hex in row if hex in self.hexes] for row in neighbour_table(world["grid"])]
        self.units = [
            {"combat": True, "zoc": True, **unit, "hex": hex if hex in self.hexes else None}
            for unit, hex in zip(world["units"], position, strict=True)
        ]
        self.definitions = DEFAULTS | self.rules.get("define", {})
        self.legs, self.costs, self.sets, before = {}, {}, {}, "source"
        for leg in self.rules["legs"]:
            self.legs[leg["name"]] = {"from": before, "steps": True, "blocked": "blocked", "stops": False} | leg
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
        while True:
            self.sets = {}
            grown = {leg: self.spread(self.legs[leg]) for leg in circle}
            if all(grown[leg] == self.costs[leg] for leg in circle):
                return
            self.costs |= grown

    def price(self, leg, step):
        step = step[::-1] if leg.get("direction") == "inward" else step
        if not self.ask(leg["steps"], step):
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

    def spread(self, leg):
        blocked, stops, starts = ({h for h in self.hexes if self.ask(leg[k], h)} for k in ("blocked", "stops", "from"))
        price, least = leg.setdefault("price", cache(lambda *step: self.price(leg, step))), {}
        for start in starts - blocked:
            relays = [{}]
            if "relay" in leg:
                relays = [unit for unit in self.units if unit["hex"] == start and self.passes(leg["relay"], unit)]
            limits = [self.ask(leg["limit"], None, unit) if "limit" in leg else math.inf for unit in relays]
            limit = max((each for each in limits if each is not None), default=-1)
            queue, seen = [(0, start)], set()
            while queue:
                cost, hex = heapq.heappop(queue)
                if hex in seen or cost > limit or cost == math.inf:
                    continue
                seen.add(hex)
                least[hex] = min(cost, least.get(hex, cost))
                for onward in [] if hex in stops else set(self.around[hex]) - blocked:
                    heapq.heappush(queue, (cost + price(hex, onward), onward))
        return least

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
            return self.costs[node.args[0].id].get(place, math.inf)
        if node not in self.sets:
            self.sets[node] = self.called(node.func.id, node.args, node.keywords)
        return (place[1] if isinstance(place, tuple) else place) in self.sets[node]

    def named(self, name, place, unit):
        world, hex = self.world, place[1] if isinstance(place, tuple) else place
        if name in ("true", "false"):
            return name == "true"
        if name in ("side", "weather"):
            return normal(self.side if name == "side" else world["weather"])
        if name in self.definitions or name in ("friend", "enemy"):
            return self.ask(self.definitions.get(name, f"{name}(true)"), place, unit)
        if name in self.legs:
            return hex in self.costs[name]
        for key in ("routes", "hexsides", "hexside_markers"):
            if name in world[key]:
                return place in world[key][name]
        if name == "source":
            return hex in world["sources"][self.side]
        return hex in world["terrain" if name in world["terrain"] else "markers"][name]

    def called(self, name, arguments, keywords):
        if name in ("friend", "enemy"):
            units = [unit for unit in self.units if (unit["side"] == self.side) == (name == "friend")]
            return {unit["hex"] for unit in units if self.value(arguments[0], None, unit)}
        if name == "on":
            steps = [(hex, onward) for hex in self.hexes for onward in self.around[hex]]
            return {hex for step in steps if self.value(arguments[0], step, None) for hex in step}
        found = {hex for hex in self.hexes if self.value(arguments[0], hex, None)}
        if name == "any":
            return self.hexes if found else set()
        across = keywords[0].value if keywords else parsed("true")
        for _ in range(int(self.value(arguments[1], None, None)) if arguments[1:] else 1):
            found |= {b for a in found for b in self.around[a] if self.value(across, (a, b), None)}
        return found
