"""A picture of fixed size: a heading, the map scaled to fit, and a legend, whose words keep a readable size."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastsupply.render.bounds import Size
from fastsupply.render.scene import LegendEntry, Scene, Stamp
from fastsupply.render.symbols import INK, PAPER, RADIUS, Mark, moved, rectangle
from fastsupply.render.view import View

# In pixels, before the frame is scaled.
_MARGIN, _LINE, _CELL, _ROW, _LETTER = 14, 19, 166, 36, 6.1
_SAMPLE = 0.66
_INDENT = 2 * RADIUS * _SAMPLE + 8
_NARROWEST, _WIDEST = 700, 1700  # outside these widths the frame is scaled with the picture
_LEAST_MAP = 0.55  # of a height that is given


@dataclass(frozen=True)
class Copies:
    mark: Mark
    places: NDArray[np.complex128]


@dataclass(frozen=True)
class Lettering:
    words: str
    at: complex  # the middle of its baseline, or the start if it is not `centred`
    size: float
    colour: str = INK
    centred: bool = True


@dataclass(frozen=True)
class ItemGroup:
    """Its items are scaled, and then moved to `corner`."""

    name: str
    items: Iterable[Copies | Lettering]
    corner: complex
    scale: float


def _shortened(text: str, room: int) -> str:
    return text if len(text) <= room else text[: room - 3] + "..."


class _Frame:
    """The heading and the legend, laid out for a picture of some width."""

    def __init__(self, view: View, legend: Iterable[LegendEntry], width: float, scale: float) -> None:
        self.scale, room = scale, width / scale - 2 * _MARGIN
        lines = textwrap.wrap(view.subtitle, int(room / 6.8), max_lines=3, placeholder="...")
        sized = [(_shortened(view.title, int(room / 8.4)), 16)] if view.title else []
        sized += [(line, 13) for line in lines]
        self.heading = [
            Lettering(words, complex(_MARGIN, 25 + _LINE * number), size, centred=False)
            for number, (words, size) in enumerate(sized)
        ]
        self.above, self.legend = scale * (_MARGIN + _LINE * len(sized) + 2), list[Copies | Lettering]()
        per_row, row, column = max(int(room // _CELL), 1), 0, 0
        for each in legend:
            words = _shortened(each.words, int((per_row * _CELL - _INDENT) / _LETTER))
            cells = math.ceil((_INDENT + _LETTER * len(words)) / _CELL)
            row, column = (row + 1, 0) if column and column + cells > per_row else (row, column)
            start = complex(_MARGIN + column * _CELL, _ROW * (row + 0.7))
            at = np.array([start + RADIUS * _SAMPLE])
            self.legend += [Copies(mark, at) for mark in moved(list(each.sample), 0, _SAMPLE)]
            self.legend.append(Lettering(words, start + complex(_INDENT - 2, 4), 12, centred=False))
            column += cells
        self.below = scale * (_ROW * (row + bool(self.legend)) + _MARGIN)


class Figure:
    """The map, whose own size is `extent`, is scaled by `scale` and lies at `corner`."""

    def __init__(self, view: View, legend: Iterable[LegendEntry], extent: complex, size: Size) -> None:
        self._view, self._legend, self._extent = view, list(legend), extent
        if isinstance(size, tuple):
            self._fit(*size)
        elif size is None:
            self._fit(math.ceil(max(extent.real + 2 * _MARGIN, _NARROWEST)), None, most_scale=1)
        else:
            self._fit(size, None)
            if self.height > size:
                self._fit(max(round(size * size / self.height), min(size, _NARROWEST)), size)

    def _fit(self, width: int, height: int | None, most_scale: float = math.inf) -> None:
        frame = _Frame(self._view, self._legend, width, width / min(max(width, _NARROWEST), _WIDEST))
        while height is not None and frame.above + frame.below > (1 - _LEAST_MAP) * height:
            frame = _Frame(self._view, self._legend, width, frame.scale * 0.9)
        room = math.inf if height is None else height - frame.above - frame.below
        self.scale = min((width - 2 * _MARGIN * min(frame.scale, 1)) / self._extent.real, room / self._extent.imag)
        self.scale = min(self.scale, most_scale)
        self.span = self._extent * self.scale
        self.width, self.height = width, height or math.ceil(frame.above + self.span.imag + frame.below)
        spare = complex(width, self.height - frame.below + frame.above) - self.span
        self.corner, self._frame = complex(round(spare.real / 2), round(spare.imag / 2)), frame

    def map_layers(self, scene: Scene, *, is_near: bool) -> Iterator[ItemGroup]:
        """`is_near` asks for fine detail."""

        def items(group: str) -> Iterator[Copies | Lettering]:
            for item in scene.groups[group]:
                places = scene.centres(item.hexes)
                if isinstance(item, Stamp):
                    if not (item.coarse if is_near else item.fine):
                        yield from (Copies(mark, places) for mark in item.symbol)
                else:
                    for words, at in zip(item.words, (places + item.at).tolist(), strict=True):
                        yield Lettering(words, at, item.size, item.colour)

        yield from (
            ItemGroup(name, items(name), self.corner, self.scale) for name, some in scene.groups.items() if some
        )
        if not self._view.region.is_whole:
            yield ItemGroup("margins", self._margins(), 0, 1)

    def _margins(self) -> list[Copies]:
        """Blank margins, which cover the routes and the path where those leave the region."""
        start, end, far = self.corner, self.corner + self.span, complex(self.width, self.height)
        strips = (
            (0, complex(far.real, start.imag)),
            (0, complex(start.real, far.imag)),
            (complex(end.real, 0), far),
            (complex(0, end.imag), far),
        )
        return [Copies(Mark(rectangle(*strip), fill=PAPER), np.zeros(1, complex)) for strip in strips]

    def frame_layers(self) -> list[ItemGroup]:
        frame = self._frame
        return [
            ItemGroup("heading", frame.heading, 0, frame.scale),
            ItemGroup("legend", frame.legend, 1j * (self.height - frame.below), frame.scale),
        ]
