"""A large map as a few pixels of plain colour a hex."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.grid import ALL_SIDES
from fastsupply.board.hexsets import hex_mask
from fastsupply.board.map import Hexside
from fastsupply.board.masks import Hexes
from fastsupply.render import symbols
from fastsupply.render.links import link_looks
from fastsupply.render.looks import feature_looks, fixed_features, key_of, side_colours, widest_first
from fastsupply.render.scene import LegendEntry, entry
from fastsupply.render.signs import coloured_signs, layer_colour
from fastsupply.render.symbols import INK, PAPER, Mark, box
from fastsupply.render.view import View

_SHADE = "#979488"  # the ground, darkened
_SPARSE = 0.02  # where hexes are sampled, a set with less than this share of them is drawn in full
Layers = Iterator[tuple[str, str, Hexes]]  # words, colour and hexes, in order of drawing


def _ground(view: View) -> Layers:
    hexmap, looks, fixed = view.scenario.map, list(feature_looks(view)), fixed_features(view)
    joined = view.grid.facing(view.present) if hexmap.has_missing else ALL_SIDES
    for look in widest_first(view, looks):
        yield look.words, look.pale, hexmap.hexes_named(look.feature.name)
    for kind, colour in symbols.FILLS.items():
        if key_of(kind) in fixed:
            yield fixed[key_of(kind)], colour, hexmap.hexes_with(kind)
    rivers = hexmap.sides_with(Hexside.MAJOR_RIVER | Hexside.NAVIGABLE_RIVER | Hexside.TIDAL_RIVER)
    yield "river", "#6aa9df", rivers & joined & 7 != 0
    yield "rail or road", "#b9ab94", hexmap.sides_with(Hexside.RAIL | Hexside.MAIN_ROAD) & joined != 0
    for look in looks:
        if look.feature.kind != "terrain" and look.shape != "none" and not look.faint:
            yield look.words, look.dark, hexmap.steps_named(look.feature.name) & joined != 0
    for words, colour, _, links in link_looks(view):
        yield f"an end of {words}", colour, hex_mask(view.grid, links.ravel())


def _edge(view: View, hexes: Hexes) -> Hexes:
    """The hexes on an area's edge. Only these are drawn, so that a wide area does not hide what is in it."""
    return hexes & (view.grid.facing(~hexes & view.present) != 0)


def _situation(view: View) -> Layers:
    for words, hexes in view.shading():
        yield words, _SHADE, hexes
    if view.overlay is not None:
        yield from view.overlay.bands()
    for _, sign, colour in coloured_signs(view):
        if sign.where.ndim > 1:
            yield sign.words, colour, _edge(view, sign.where if sign.where.ndim == 2 else sign.where.max(axis=2))
    for number, (name, hexes) in enumerate(list(view.layers.items())[1:]):
        look = view.look_of(name)
        if look.shape != "none":
            yield look.label or name, layer_colour(view, number, name), _edge(view, hexes)
    yield "source", "#ffe14d", view.sources
    for side, colour in reversed(side_colours(view).items()):
        yield view.look_of(side).label or side, colour, view.holding(view.units.side == side)
    yield "cut off", "#ff7a00", view.holding(view.cut_off)
    if view.overlay is not None and view.overlay.by_unit is not None:
        yield from view.overlay.bands()
    marked = [(words, hexes, symbols.PINK if are_units else symbols.MAGENTA) for words, hexes, are_units in view.rings]
    if view.focus is not None:
        account = view.account(view.focus)
        marked.append(("its path", [hex for place in account.path for hex in view.place(place)], "#ff2bc2"))
        marked.append(("named in its explanation", list(account.named.values()), "#19e0ff"))
        marked.append(("enemy in its way", np.flatnonzero(view.holding(account.blockers)), "#ff2d1f"))
    for words, indices, colour in marked:
        yield words, colour, hex_mask(view.grid, np.asarray(indices))


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))


def overview(view: View, most_pixels: int) -> tuple[NDArray[np.uint8], list[LegendEntry]]:
    """The pixels of the region, as [height, width, 3], and their legend."""
    region, longest = view.region, max(view.region.shape)
    stride, block = -(-2 * longest // most_pixels), max(min(most_pixels // longest, 8) & ~1, 2)
    present, legend = view.present[region.slices], dict[LegendEntry, None]()
    pixels = np.full((*present[::stride, ::stride].shape, 3), _rgb(symbols.GROUND), np.uint8)
    for layers in (_ground(view), _situation(view)):
        for words, colour, hexes in layers:
            hexes = hexes[region.slices] & present
            if not (count := np.count_nonzero(hexes)):
                continue
            legend[entry(words, [Mark(box(13), INK, 1, colour)])] = None
            if colour == _SHADE:
                pixels[hexes[::stride, ::stride]] = pixels[hexes[::stride, ::stride]] * 0.62
            elif count < _SPARSE * hexes.size:
                pixels[tuple(each // stride for each in np.nonzero(hexes))] = _rgb(colour)
            else:
                pixels[hexes[::stride, ::stride]] = _rgb(colour)
    pixels[~present[::stride, ::stride]] = _rgb(PAPER)
    pixels = pixels.repeat(block, 0).repeat(block, 1)
    if stride == 1:  # every second line lies half a hex further along
        axis, first = (0, region.columns[0]) if view.grid.flat_top else (1, region.rows[0])
        pixels = np.pad(pixels, [(0, block // 2 * (each == axis)) for each in range(3)], constant_values=255)
        lines = pixels.swapaxes(0, 1 - axis)
        shifted = (np.arange(len(lines)) // block + first + view.grid.first_line_shifted) % 2 == 1
        lines[shifted] = np.roll(lines[shifted], block // 2, axis=1)
    return pixels, list(legend)
