"""A map: the fixed terrain and hexsides as dense bitmask arrays, and any others by name."""

from collections.abc import Iterable, Iterator, Mapping
from enum import IntFlag, auto
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.features import KINDS, SINGULAR, Feature, Kind, within_memory
from fastsupply.board.grid import Grid
from fastsupply.board.hexsets import hex_mask, one_hex
from fastsupply.board.links import checked_links
from fastsupply.board.multi_sheet import Sheets
from fastsupply.board.names import check_name
from fastsupply.board.own_tables import OwnTables
from fastsupply.board.steps import mask_of_steps, route_steps, step_pairs, steps_of_mask, two_way
from fastsupply.checks import instance, integer_array, optional_table, within
from fastsupply.errors import ScenarioError, fold, located, shown, unknown
from fastsupply.lazy import cached
from fastsupply.values import Value, read_only

MAX_NAMES = 1024  # of each kind


# Saved files hold these values: add new members at the end only.
class Terrain(IntFlag):
    """What a hex holds. Clear ground is 0."""

    WOODS = auto()
    MARSH = auto()
    SWAMP = auto()
    WATER = auto()
    MAJOR_CITY = auto()
    CITY = auto()
    TOWN = auto()
    ROUGH = auto()
    VERY_ROUGH = auto()
    COAST = auto()
    DOT_TOWN = auto()


class Hexside(IntFlag):
    """What crosses a hexside, or runs along it."""

    RAIL = auto()
    MAIN_ROAD = auto()
    MINOR_ROAD = auto()
    MAJOR_RIVER = auto()
    LAKE = auto()
    FORTIFIED_LINE = auto()
    NAVIGABLE_RIVER = auto()
    TIDAL_RIVER = auto()


ROUTES = Hexside.RAIL | Hexside.MAIN_ROAD | Hexside.MINOR_ROAD
TERRAIN_KEYS = {str(kind.name).lower(): kind for kind in Terrain}
ROUTE_KEYS = {str(kind.name).lower(): kind for kind in Hexside if kind & ROUTES}
HEXSIDE_KEYS = {str(kind.name).lower(): kind for kind in Hexside if not kind & ROUTES}
FIXED_KEYS: dict[Kind, Mapping[str, Any]] = {"terrain": TERRAIN_KEYS, "routes": ROUTE_KEYS, "hexsides": HEXSIDE_KEYS}
_FIXED = {(kind, fold(key)): flag for kind, keys in FIXED_KEYS.items() for key, flag in keys.items()}


def fixed_flag(kind: Kind, name: str) -> Any:
    """The member of `Terrain` or `Hexside` that has this kind and name, or None."""
    return _FIXED.get((kind, fold(name)))


def check_name_count(kind: Kind, count: int) -> None:
    if count > MAX_NAMES:
        raise ScenarioError(f"{count:,} {SINGULAR[kind]} names are past the limit of {MAX_NAMES:,}")


def _flags(what: str, values: Any, shape: tuple[int, ...], kind: type[IntFlag]) -> NDArray[Any]:
    array = integer_array(what, values, shape)
    within(what, array, 0, sum(kind))
    return array


def read_feature(grid: Grid, kind: Kind, name: str, given: Any) -> Feature:
    if kind == "terrain":
        return Feature.of(grid, kind, name, hex_mask(grid, given))
    steps = route_steps(grid, given) if kind == "routes" else step_pairs(grid, given)
    return Feature.of(grid, kind, name, mask_of_steps(grid, steps))


def _on_grid(grid: Grid, feature: Feature) -> Feature:
    """Check a feature, and fit it to the grid, which `replace` may have changed."""
    instance("a feature", feature, Feature)
    with located(feature.kind):
        check_name("a name", feature.name)
    marks = feature.marks
    if marks is None and fixed_flag(feature.kind, feature.name) is None:
        raise unknown(SINGULAR[feature.kind], feature.name, FIXED_KEYS[feature.kind])
    if marks is None or marks.grid == grid:
        return feature
    if marks.grid.shape != grid.shape:
        raise ScenarioError(f"{shown(feature.name)} has shape {list(marks.grid.shape)}, not {list(grid.shape)}")
    mask = marks.hexes() if feature.kind == "terrain" else marks.steps() & grid.inner_sides
    return Feature.of(grid, feature.kind, feature.name, mask)


def _into_bits(feature: Feature, terrain: NDArray[np.uint16], planes: NDArray[np.uint8]) -> Feature:
    """Move a feature into the map's arrays of flags, if `Terrain` or `Hexside` can express it."""
    flag, marks = fixed_flag(feature.kind, feature.name), feature.marks
    if flag is None or marks is None:
        return feature
    if feature.kind == "terrain":
        terrain[marks.hexes()] |= np.uint16(flag)
    else:
        mask = marks.steps()
        if not two_way(marks.grid, steps_of_mask(marks.grid, mask)).all():
            return feature
        hexes = np.flatnonzero(mask)
        for direction, plane in enumerate(planes.reshape(6, -1)):
            plane[hexes] |= (mask.reshape(-1)[hexes] >> direction & 1) * np.uint8(flag)
    return Feature(feature.kind, feature.name, None)


def _one_set_of_names(features: Iterable[Feature]) -> dict[str, Feature]:
    by_fold: dict[str, Feature] = {}
    for feature in features:
        if (first := by_fold.setdefault(fold(feature.name), feature)) is not feature:
            places = " and in ".join(dict.fromkeys([first.kind, feature.kind]))
            raise ScenarioError(f"the name {shown(feature.name)} is defined twice, in {places}")
    return by_fold


class Map(Value):
    """`terrain` is [rows, columns] of Terrain; `hexsides` is [rows, columns, 6] of Hexside.

    A hexside marked from one side is marked on both. Marks on the map's outer edge are dropped.
    `missing` is the set of hexes that the map does not have. `from_features` makes a map with names of your own.
    `links` gives each kind of link as text such as "0105/0911 0101>1212", or as an integer array [n, 2] with a row for
    each one-way step, which is how it reads back.
    """

    grid: Grid
    terrain: NDArray[np.uint16]
    hexsides: NDArray[np.uint8]
    missing: NDArray[np.bool_]
    has_missing: bool
    links: Mapping[str, NDArray[np.int64]]
    _named: tuple[Feature, ...]
    _sides_by_feature: dict[int, NDArray[np.uint8]]

    def __init__(
        self,
        grid: Grid,
        terrain: Any,
        hexsides: Any,
        *,
        missing: Any = (),
        links: Any = None,
        _named: Iterable[Feature] = (),
    ) -> None:
        instance("grid", grid, Grid)
        terrain = _flags("terrain", terrain, grid.shape, Terrain).astype(np.uint16, order="C")
        given = _flags("hexsides", hexsides, (*grid.shape, 6), Hexside).astype(np.uint8, copy=False)
        # One contiguous plane a direction, which is how every later pass reads them.
        planes = np.zeros((6, *grid.shape), np.uint8)
        for direction, here, there in grid.adjacent_slices():
            planes[direction][here] = given[..., direction][here] | given[..., (direction + 3) % 6][there]
        named = [_into_bits(_on_grid(grid, feature), terrain, planes) for feature in _named]
        with located("missing"):
            mask = hex_mask(grid, missing)
        if isinstance(grid.labelling, Sheets):
            mask = read_only(mask | grid.labelling.uncovered())
        has_missing = bool(grid.sheets or not (isinstance(missing, tuple) and not missing)) and bool(mask.any())
        self.initialise(grid=grid, terrain=read_only(terrain), hexsides=np.moveaxis(read_only(planes), 0, -1))
        self.initialise(missing=mask, has_missing=has_missing, _named=tuple(named), _sides_by_feature={})
        self.initialise(links=checked_links(grid, links))
        if named:
            _one_set_of_names(self.features)
            for kind in KINDS:
                check_name_count(kind, len(self._names(kind)))

    @classmethod
    def from_features(
        cls,
        grid: Grid,
        *,
        terrain: Mapping[str, Any] | None = None,
        routes: Mapping[str, Any] | None = None,
        hexsides: Mapping[str, Any] | None = None,
        missing: Any = (),
        links: Mapping[str, Any] | None = None,
    ) -> Self:
        """Build a map from named terrain, routes, hexsides and links, as a file's `[map]` table does.

        An empty entry defines a name without putting anything on the map.

        >>> grid = fs.Grid(3, 4, "odd-q", first="0101")
        >>> hexmap = fs.Map.from_features(grid, terrain={"woods": "0202"}, routes={"rail": ["0101 0102 0103"]})
        >>> hexmap.terrain_names, hexmap.route_names
        (('woods',), ('rail',))
        """
        instance("grid", grid, Grid)
        tables = dict(zip(KINDS, map(optional_table, KINDS, (terrain, routes, hexsides)), strict=True))
        for kind, table in tables.items():
            check_name_count(kind, len(table))

        def features() -> Iterator[Feature]:
            for kind, table in tables.items():
                for name, given in table.items():
                    with located(kind):
                        check_name("a name", name)
                    with located(f"{kind}.{name}"):
                        feature = read_feature(grid, kind, str(name), given)
                    yield feature

        return cls.of(grid, within_memory(features()), missing, links)

    @classmethod
    def from_tables(
        cls,
        terrain: Any,
        layout: str | Grid,
        *,
        routes: Mapping[str, Any] | None = None,
        hexsides: Mapping[str, Any] | None = None,
        coordinates: str | None = None,
        **numbering: Any,
    ) -> Self:
        """A map from a game's own tables. `terrain` is a list of rows of names, or a dict from hexes to names.

        A hex that is None, or not in the dict, is missing. `routes` and `hexsides` give a list of pairs of hexes for
        each name, and a route may have longer chains. A hex is a label, or a tuple if `coordinates` is "axial", "cube"
        or "offset". Other keywords, such as `first`, are those of `Grid`; `layout` may instead be a whole Grid.
        """
        tables = OwnTables(terrain, layout, coordinates, numbering)
        hexes, missing = tables.terrain()
        steps = {"routes": tables.steps("routes", routes), "hexsides": tables.steps("hexsides", hexsides)}
        return cls.from_features(tables.grid, terrain=hexes, missing=missing, **steps)

    @classmethod
    def of(cls, grid: Grid, features: Iterable[Feature], missing: Any, links: Any = None) -> Self:
        clear, open_sides = np.zeros(grid.shape, np.uint16), np.zeros((*grid.shape, 6), np.uint8)
        return cls(grid, clear, open_sides, missing=missing, links=links, _named=features)

    def arguments(self) -> dict[str, Any]:
        arguments = super().arguments()
        return {name: value for name, value in arguments.items() if name != "missing" or self.has_missing}

    def __eq__(self, other: object) -> bool:
        """Maps compare by what is drawn on them, and by their own names, whatever the order or spelling."""
        if not isinstance(other, Map):
            return NotImplemented
        mine, theirs = ({(own.kind, fold(own.name)): own.marks for own in it.own_features} for it in (self, other))
        arrays = (np.array_equal(getattr(self, key), getattr(other, key)) for key in ("terrain", "hexsides", "missing"))
        links = [{fold(name): pairs.tobytes() for name, pairs in it.links.items()} for it in (self, other)]
        return self is other or (self.grid == other.grid and mine == theirs and links[0] == links[1] and all(arrays))

    @property
    def written_features(self) -> tuple[Feature, ...]:
        """The features that were given by name."""
        return self._named

    @property
    def own_features(self) -> tuple[Feature, ...]:
        """The features that `Terrain` and `Hexside` cannot express."""
        return tuple(feature for feature in self._named if feature.marks is not None)

    @cached
    def features(self) -> tuple[Feature, ...]:
        """The features that were given by name, and then the others that `terrain` and `hexsides` hold."""
        terrain, sides = (int(np.bitwise_or.reduce(bits, axis=None)) for bits in (self.terrain, self.hexsides))
        written = {fold(feature.name) for feature in self._named if feature.marks is None}
        return self._named + tuple(
            Feature(kind, key, None)
            for kind, keys in FIXED_KEYS.items()
            for key, flag in keys.items()
            if flag & (terrain if kind == "terrain" else sides) and fold(key) not in written
        )

    @cached
    def _by_fold(self) -> dict[str, Feature]:
        return _one_set_of_names(self.features)

    def _names(self, *kinds: Kind) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.features if feature.kind in kinds)

    @property
    def terrain_names(self) -> tuple[str, ...]:
        return self._names("terrain")

    @property
    def route_names(self) -> tuple[str, ...]:
        return self._names("routes")

    @property
    def hexside_names(self) -> tuple[str, ...]:
        return self._names("hexsides")

    def _feature(self, name: str, *kinds: Kind) -> Feature:
        wanted = " or ".join(SINGULAR[kind] for kind in kinds)
        if not isinstance(name, str) or (feature := self._by_fold.get(fold(name))) is None:
            raise unknown(wanted, name, self._names(*kinds))
        if feature.kind not in kinds:
            raise ScenarioError(f"{shown(name)} is a {SINGULAR[feature.kind]}, not a {wanted}")
        return feature

    def hexes_named(self, name: str) -> NDArray[np.bool_]:
        """The hexes in which this terrain is drawn, as bool [rows, columns]."""
        marks = self._feature(name, "terrain").marks
        return read_only(self.hexes_with(fixed_flag("terrain", name)) if marks is None else marks.hexes())

    def steps_named(self, name: str) -> NDArray[np.uint8]:
        """The steps of a route or hexside, as [rows, columns].

        Bit d marks the step that enters the hex by its side d.
        """
        feature = self._feature(name, "routes", "hexsides")
        marks = feature.marks
        return self.sides_with(fixed_flag(feature.kind, name)) if marks is None else read_only(marks.steps())

    def present_hex(self, hex: Any) -> int:
        """The flat index of a hex in which something is to stand, from a label or a flat index."""
        if self.missing.item(index := one_hex(self.grid, hex)):
            raise ScenarioError(f"hex {self.grid.label(index)} is missing from the map")
        return index

    def with_fixed_names(self) -> Self:
        """The map as a game that knows only the enums reads it: without spellings, empty entries or clear ground."""
        for feature in self.own_features:
            with located(f"map.{feature.kind}"):
                if fixed_flag(feature.kind, feature.name) is not None:
                    raise ScenarioError(f"{shown(feature.name)} has a one-way step, which these rules do not allow")
                if (feature.kind, fold(feature.name)) != ("terrain", "clear"):
                    raise unknown(SINGULAR[feature.kind], feature.name, FIXED_KEYS[feature.kind])
        plain = object.__new__(type(self))  # the arrays never change, so it shares them
        shared = {key: getattr(self, key) for key in ("grid", "terrain", "hexsides", "missing", "has_missing", "links")}
        plain.initialise(**shared, _named=(), _sides_by_feature={})
        return plain

    def hexes_with(self, terrain: Terrain) -> NDArray[np.bool_]:
        """The hexes that hold any of `terrain`."""
        return (self.terrain & int(terrain)).astype(bool)

    def sides_with(self, features: Hexside) -> NDArray[np.uint8]:
        """A 6-bit mask per hex: the sides that have any of `features`."""
        if features not in self._sides_by_feature:
            sides = np.zeros(self.grid.shape, np.uint8)
            for direction in range(6):
                sides |= (self.hexsides[..., direction] & int(features) != 0) * np.uint8(1 << direction)
            self._sides_by_feature[features] = read_only(sides)
        return self._sides_by_feature[features]

    def __repr__(self) -> str:
        return f"<Map on {self.grid!r}>"
