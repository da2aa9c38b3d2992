"""Which leg a unit has its supply from."""

from collections.abc import Mapping

from fastsupply.custom.language.expressions import Expression, Op
from fastsupply.custom.language.terms import Terms


class Endings:
    def __init__(self, terms: Terms) -> None:
        self._terms, self._known = terms, dict[Expression, dict[str, Expression]]()

    def of(self, test: Expression) -> Mapping[str, Expression]:
        """For each leg that a settled test relies on, in the order written, where the test holds thanks to that leg."""
        if test.legs and test not in self._known:
            endings: dict[str, Expression] = {}
            for leg, hexes in self._each(test):
                endings[leg] = self._terms.joined(Op.OR, test.words, [endings.get(leg, self._terms.false), hexes])
            self._known[test] = endings
        return self._known.get(test, {})

    def _each(self, test: Expression) -> list[tuple[str, Expression]]:
        terms, op, parts, words = self._terms, test.op, test.parts, test.words
        if op in (Op.LEG, Op.WITHIN):
            return [(leg, test) for leg in test.legs]
        by_part = [] if op is Op.NOT else [endings.items() for endings in map(self.of, parts)]
        if op is Op.IF:
            guards = zip(
                (by_part[1], by_part[0], by_part[2]), (*parts[:2], terms.negated(words, parts[0])), strict=True
            )
            return [
                (leg, terms.joined(Op.AND, words, [hexes, guard]))
                for endings, guard in guards
                for leg, hexes in endings
            ]
        found = [ending for endings in by_part for ending in endings]
        if op in (Op.NEAR, Op.ANY):
            return [(leg, terms.made(op, test.kind, words, hexes, *parts[1:])) for leg, hexes in found]
        if op in (Op.BESIDE, Op.BETWEEN):
            found = [(leg, terms.made(Op.BESIDE, test.kind, words, hexes, terms.one)) for leg, hexes in found]
        return (
            found
            if op in (Op.OR, Op.DEFINED)
            else [(leg, terms.joined(Op.AND, words, [hexes, test])) for leg, hexes in found]
        )
