"""A side's custom rules as a program, which compiles what only some questions need when they are first asked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import or_
from typing import Self

import numpy as np

from fastsupply.custom.language.compiler import Compiler
from fastsupply.custom.language.endings import Endings
from fastsupply.custom.language.expressions import Expression
from fastsupply.custom.language.margins import MarginWriter
from fastsupply.custom.language.roster import Indices
from fastsupply.engine import program as engine
from fastsupply.engine.program import Area
from fastsupply.engine.program.margins import Margin, Within
from fastsupply.engine.program.rolls import Roll
from fastsupply.errors import fold
from fastsupply.lazy import cached


@dataclass(frozen=True, eq=False, kw_only=True)
class Program(engine.Program):
    compiler: Compiler

    @classmethod
    def of(cls, compiler: Compiler) -> Self:
        rules, build = compiler.rules, compiler.build
        layers, reads = compiler.layers(), compiler.tests(rules.supplied)
        if rules.book.differs_by_unit:
            reach = reduce(
                or_, (area for name, area in layers.items() if name in rules.book.supplied.legs), build.nowhere
            )
        else:
            (reach,) = reads  # type: ignore[assignment]
        friendly = rules.roster.units.side == rules.side
        exempt = np.flatnonzero(friendly & ~rules.needy)
        return cls(
            builder=build,
            friendly=friendly,
            layers=layers,
            reach=reach,
            reads=[(test, units) for test, units in reads.items() if test is not reach] + [(build.nowhere, exempt)],
            land=build.everywhere.fixed,
            stand=compiler.hexes(rules.stand),
            sources=compiler.source,
            zone=compiler.zone,
            compiler=compiler,
        )

    def standing_room(self) -> Area:
        self.compiler.rules.book.check_stand()
        return super().standing_room()

    def test_of(self, unit: int) -> Expression:
        return next(test for test, units in self.compiler.rules.supplied.items() if unit in units)

    def own_area(self, unit: int) -> Area:
        return self.compiler.quoted(self.compiler.own.for_unit(self.test_of(unit), unit))

    def by_way_of(self, unit: int, via: str | None) -> Area | None:
        ending = self.endings.of(self.test_of(unit)).get(via or "")
        return None if ending is None else self.compiler.hexes(self.compiler.own.for_unit(ending, unit))

    @cached
    def endings(self) -> Endings:
        return Endings(self.compiler.rules.settler.terms)

    @cached
    def ways_in(self) -> list[tuple[str, Area | Roll, Indices]]:
        """For each leg that `supplied` relies on, in the order written, where it supplies which units."""
        compiler = self.compiler
        endings = (
            (leg, ending, units)
            for test, units in compiler.rules.supplied.items()
            for leg, ending in self.endings.of(test).items()
        )
        return [(leg, *each) for leg, ending, units in endings for each in compiler.tests({ending: units}).items()]

    def margins(self) -> list[Margin]:
        return self.margin_writer.margins

    @cached
    def margin_writer(self) -> MarginWriter:
        return MarginWriter(self.compiler)

    def legs_of(self, layer: str) -> list[Within]:
        return self.compiler.leg(layer).costs()

    def grades(self) -> dict[str, list[tuple[Area | Roll, Indices]]]:
        return self._grades

    @cached
    def _grades(self) -> dict[str, list[tuple[Area | Roll, Indices]]]:
        return {name: list(self.compiler.tests(tests).items()) for name, tests in self.compiler.rules.grades.items()}

    def definitions(self) -> dict[str, Callable[[], Area]]:
        return {name: partial(self.compiler.defined, fold(name)) for name in self.compiler.rules.book.definitions}

    def closed(self) -> Area:
        return self.compiler.defined("blocked")

    def zones(self, usual: Area | None = None) -> Area:
        return self.compiler.defined("zoc")
