"""Links between any two hexes, and the names of places."""

import cmath
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from fastsupply.board.steps import Steps
from fastsupply.render.looks import colour_of
from fastsupply.render.scene import Labels, Scene, Stamp, entry
from fastsupply.render.shapes import PATTERNS, stretch, strong_colour
from fastsupply.render.symbols import APART, PAPER, Mark, Symbol, moved
from fastsupply.render.view import View, printable

_MOST_STRETCHES = 8  # on a longer link, the pattern is drawn out
_CLEAR = 17  # from the middle of a hex to the tip of an arrow, which a counter would hide


def link_looks(view: View) -> Iterator[tuple[str, str, str, Steps]]:
    """The words, colour, pattern and links of each kind that is drawn. A link to a missing hex is left out."""
    for number, (name, links) in enumerate(view.scenario.map.links.items()):
        look = view.look_of(name)
        if look.shape != "none":
            colour, pattern = colour_of(look, strong_colour(number + 3)), look.shape or PATTERNS[number % len(PATTERNS)]
            yield view.words_for(name), colour, pattern, links[view.present.take(links).all(axis=1)]


def _link(span: complex, colour: str, pattern: str, is_one_way: bool) -> Symbol:
    count = 1 if pattern in ("solid", "double") else min(max(round(abs(span) / APART), 1), _MOST_STRETCHES)
    line = [mark for n in range(count) for mark in stretch(pattern, span * n / count, span * (n + 1) / count, colour)]
    head = tuple(span - span / abs(span) * (_CLEAR + corner) for corner in (0, 10 + 4.5j, 7.5, 10 - 4.5j, 0))
    return [*line, Mark(head, PAPER, 0.8, colour)] if is_one_way else line


def draw_links(scene: Scene) -> None:
    shown = scene.view.shown
    for number, (words, colour, pattern, links) in enumerate(link_looks(scene.view)):
        links = links[shown.take(links).any(axis=1)]
        every, aside = set(map(tuple, links.tolist())), cmath.rect(3.5, 2.4 * number) if number else 0
        spans, alike = (
            np.diff(scene.centres(links)).ravel().round(1),
            defaultdict[tuple[complex, bool, bool], list[int]](list),
        )
        for (start, end), span in zip(links.tolist(), spans.tolist(), strict=True):
            if (is_one_way := (end, start) not in every) or start < end:
                alike[span, is_one_way, shown.item(start)].append(start if shown.item(start) else end)
        for (span, is_one_way, is_from_start), hexes in alike.items():
            sample = moved(_link(APART, colour, pattern, is_one_way), -APART / 2)
            symbol = moved(_link(span, colour, pattern, is_one_way), aside - (0 if is_from_start else span))
            key = entry(f"{words}, one way" if is_one_way else words, sample)
            scene.add("links", Stamp(symbol, np.sort(hexes), key, reach=abs(span)))


def draw_places(scene: Scene) -> None:
    names = scene.grid.place_names
    hexes = sorted(hex for hex in names if scene.view.shown.item(hex))
    words = [printable(names[hex]) for hex in hexes]
    reach = 5 * max(map(len, words), default=0)
    scene.add("places", Labels(words, np.array(hexes, np.int64), 21j, 9, reach=reach))
