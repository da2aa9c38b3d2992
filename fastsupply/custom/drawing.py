"""What a picture shows of custom rules: the legs, markers, relays and grades, and where the enemy closes a leg."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from fastsupply.board.masks import Hexes
from fastsupply.custom.scenario import Scenario
from fastsupply.custom.supply import Supply
from fastsupply.game.drawing import Look, Sign, marker_signs
from fastsupply.render.shapes import BADGE_SHAPES, mixed, strong_colour
from fastsupply.wording import enumerated

_HOSTILE = ("#c2410c", "#86198f", "#9f1239", "#3f3f46")


def looks(scenario: Scenario) -> dict[str, Look]:
    return {name: Look(**look) for name, look in scenario.looks.items()}


def layers(supply: Supply) -> dict[str, Hexes]:
    """The first layer is where the side's units would be supplied. If their properties decide, that is any of them."""
    compiler, words, hexes = supply.program.compiler, "in supply", supply.reach
    if compiler.rules.book.differs_by_unit:  # a unit's own leg is shown for all of its relays together
        areas = list(dict.fromkeys(map(compiler.hexes, compiler.rules.supplied)))
        bounded = [supply.hexes_in(area) for area in areas if not area.is_all]  # others need no line, and show nothing
        hexes = np.any([np.zeros_like(hexes), *bounded], axis=0) if bounded or not areas else supply.program.land
        words = (
            "in supply for some units" if len(areas) > 1 or compiler.own.are_in(compiler.rules.book.supplied) else words
        )
    if words in supply.layer_names:
        words += " (all legs)"
    return {words: hexes, **{name: supply.layer(name) for name in supply.layer_names}}


def chance_of_reach(scenario: Scenario) -> str:
    """If units' properties decide their supply, `reach` says only where the legs get to."""
    return "chance that a leg reaches it" if scenario.checked.book.differs_by_unit else "chance of supply"


def signs(scenario: Scenario, supply: Supply | None) -> Iterator[Sign]:
    given = looks(scenario)
    yield from marker_signs(scenario.marker_masks(), given)
    if supply is None:
        return
    yield from _closures(supply, given)
    yield from _relays(supply, given)
    grades = np.array(supply.grade, object)
    hues = np.linspace(1 / 3, 0, len(scenario.rules.grades))  # from green to red, since the best usually comes first
    for grade, hue in zip(scenario.rules.grades, hues.tolist(), strict=True):
        look = given.get(grade.name, Look())
        colour, words = look.colour or mixed(hue, 0.36, 0.9), look.label or f"grade {grade.name}"
        shape = look.shape if look.shape in BADGE_SHAPES else None  # it may share its name with a leg or a route
        yield Sign(words, grades == grade.name, Look(colour, shape))


def _relays(supply: Supply, given: dict[str, Look]) -> Iterator[Sign]:
    """Legs that have the same relays share a sign, in the colour of the first."""
    friendly, legs = supply.program.friendly, defaultdict[bytes, list[tuple[str, str]]](list)
    for number, (name, leg) in enumerate(supply.program.compiler.rules.legs.items()):
        if leg.relays:
            relays, look = np.any([*leg.relays.values()], axis=0)[: len(friendly)] & friendly, given.get(name, Look())
            legs[relays.tobytes()].append((look.label or name, look.colour or strong_colour(number)))
    for flags, named in legs.items():
        words = f"relay for {enumerated([name for name, _ in named])}"
        yield Sign(words, np.frombuffer(flags, bool), Look(named[0][1]))


def _closures(supply: Supply, given: dict[str, Look]) -> Iterator[Sign]:
    """The hexes that enemies close from a distance, other than by the zones of control, which are drawn already."""
    program, compiler = supply.program, supply.program.compiler
    unopposed = supply.with_position(np.where(program.friendly, supply.position, -1))
    evident = np.zeros_like(program.land) if program.zone is None else supply.hexes_in(program.zone).copy()
    evident.flat[supply.stations[~program.friendly & (supply.stations >= 0)]] = True
    legs, masks = defaultdict[tuple[str, bytes], list[str]](list), dict[bytes, Hexes]()
    for name, leg in compiler.rules.legs.items():
        for verb, area in (("blocked", compiler.hexes(leg.blocked)), ("stopped", compiler.hexes(leg.stops))):
            closed = supply.hexes_in(area) & ~unopposed.hexes_in(area) & ~evident
            masks[bits := np.packbits(closed).tobytes()] = closed
            legs[verb, bits].append(given.get(name, Look()).label or name)
    closures = ((f"{enumerated(names)} {verb} by the enemy", masks[bits]) for (verb, bits), names in legs.items())
    for (words, hexes), colour in zip((each for each in closures if each[1].any()), cycle(_HOSTILE)):
        yield Sign(words, hexes, Look(colour, "hatch"))
