"""A scenario's markers and weathers by number, and the checks of those that a caller gives."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.board.hexsets import hex_mask, opposite_places, refuse_one_way
from fastsupply.board.steps import step_flags, step_pairs
from fastsupply.checks import as_array, choose, in_order, instance, integer_array, within
from fastsupply.engine.planning.plan import Plan
from fastsupply.engine.solving.source import Flags, ProgramSource
from fastsupply.errors import ScenarioError, located
from fastsupply.kernels.markers import FIRST_WORD, MARKER, PLACES_A_HEX, RIVAL, WORDS, MarkerPlanes
from fastsupply.lazy import cached


def _is_table_of_hexes(given: Any) -> bool:
    return isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype.kind in "iu"


class Markers:
    """In each method, `live` names the markers that may change, in the order in which their bits lie."""

    def __init__(self, source: ProgramSource, more: Mapping[str, Flags] | None = None) -> None:
        self._source, self._grid, self._more = source, source.grid, more or {}
        self.weathers = source.weathers or ("",)

    @cached
    def masks(self) -> Mapping[str, Flags]:
        return {**self._source.markers(), **self._more}

    @cached
    def names(self) -> tuple[str, ...]:
        return tuple(self.masks)

    @cached
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.masks)}

    def named(self, name: Any) -> str:
        if not self.masks:
            raise ScenarioError("this scenario has no markers")
        return choose("marker", name, self.masks)

    def weather_number(self, name: Any) -> int:
        if not self._source.weathers:
            raise ScenarioError("these rules have no weather")
        return self.weathers.index(choose("weather", name, self.weathers))

    def with_rival(self, name: str) -> tuple[str, ...]:
        rival = self._source.rival_markers.get(name)
        return (name,) if rival is None else (name, rival)

    def anywhere(self, name: str) -> NDArray[Any]:
        """Every place of a marker, in the form in which a `Builder` takes a live one."""
        return np.ones(self._grid.shape, bool) if self.masks[name].ndim == 2 else self._grid.inner_sides

    def table(self, live: Sequence[str]) -> NDArray[np.int64]:
        table, first = np.zeros((len(self.masks), MARKER), np.int64), 0
        table[:, [FIRST_WORD, RIVAL]] = -1
        for name in live:
            row, size = table[self.numbers[name]], self.masks[name].size
            row[[FIRST_WORD, WORDS, PLACES_A_HEX]] = first, -(-size // 64), size // self._grid.size
            row[RIVAL] = self.numbers.get(self._source.rival_markers.get(name, ""), -1)
            first += row[WORDS]
        return table

    def packed(self, live: Sequence[str], instead: Mapping[str, Flags] | None = None) -> NDArray[np.int64]:
        """The bits of the source's markers, or of those that are given `instead`."""
        masks = {**self.masks, **(instead or {})}
        words = [np.empty(0, np.int64)]
        for name in live:
            bits = np.packbits(masks[name], axis=None, bitorder="little")
            words.append(np.append(bits, np.zeros(-len(bits) % 8, np.uint8)).view("<i8"))
        return np.concatenate(words)

    def unpacked(self, live: Sequence[str], bits: NDArray[np.int64]) -> dict[str, Flags]:
        table, masks = self.table(live), {}
        for name in live:
            first, shape = table[self.numbers[name], FIRST_WORD], self.masks[name].shape
            raw = bits[first:].astype("<i8").view(np.uint8)
            masks[name] = np.unpackbits(raw, count=np.prod(shape), bitorder="little").view(bool).reshape(shape)
        return masks

    def marks_for(self, plan: Plan, live: Sequence[str]) -> MarkerPlanes:
        """The table that kernels use to change markers, for a run whose planes still have their initial contents."""
        planes = np.zeros((len(self.masks), 6), np.int32)
        for (name, side), number in plan.markers.items():
            if name in live:
                planes[self.numbers[name], side or 0] = number
        return MarkerPlanes(table=self.table(live), bits=self.packed(live), planes=planes, exists=plan.exists)

    def checked(self, markers: Any, worlds: int | None = None) -> dict[str, Flags]:
        """Check a caller's markers. Each is one set of places or, if there are `worlds`, perhaps one for each.

        Those are then masks, or else an int64 table of hexes.
        """
        if markers is None:
            return {}
        instance("markers", markers, Mapping)
        masks: dict[str, Flags] = {}
        for written, given in markers.items():
            if (name := self.named(written)) in masks:
                raise ScenarioError(f"markers: {name} is given twice")
            with located(f"markers.{name}"):
                masks[name] = self._one_or_many(given, self.masks[name].shape, worlds)
        for name, rival in self._source.rival_markers.items():
            for each in {name, rival} & masks.keys():
                masks[each] = self._as_masks(masks[each])
            if name in masks and rival not in masks:
                masks[rival] = self.masks[rival] & ~masks[name]
            elif name in masks and (both := masks[name] & masks[rival]).any():
                hex = self._grid.label(int(both.argmax()) % self._grid.size)
                raise ScenarioError(f"markers: {name} and {rival} both hold {hex}")
        return masks

    def _as_masks(self, places: NDArray[Any]) -> Flags:
        if places.dtype == bool:
            return places
        masks = np.zeros((len(places), self._grid.size + 1), bool)  # -1 marks the last column
        np.put_along_axis(masks, places, True, axis=1)
        return np.ascontiguousarray(masks[:, :-1]).reshape(-1, *self._grid.shape)

    def _one_or_many(self, given: Any, shape: tuple[int, ...], worlds: int | None) -> Flags:
        is_stack = isinstance(given, list | tuple) and len(given) > 0 and getattr(given[0], "ndim", 0) > 1
        if worlds is not None and len(shape) == 2 and _is_table_of_hexes(given):
            if given.shape == shape:
                raise ScenarioError(f"integers {list(shape)} could be a mask or a row for each world; give bool masks")
            within("it", integer_array("it", given, (worlds, None)), -1, self._grid.size - 1)
            return np.array(given, np.int64, order="C")
        if worlds is not None and (is_stack or getattr(given, "ndim", 0) > len(shape)):
            masks = as_array("it", given)
            if masks.dtype != bool or masks.shape != (worlds, *shape):
                raise ScenarioError(f"it must be bool {[worlds, *shape]}, not {masks.dtype} {list(masks.shape)}")
        elif isinstance(given, list | tuple) and len(given) == worlds != 1:
            advice = (
                "give a numpy array with a mask or a row of hexes for each world, or one text or array for them all"
            )
            raise ScenarioError(f"a list of {worlds} could be one set of places, or one for each world; {advice}")
        elif len(shape) == 2:
            masks = hex_mask(self._grid, given)
        else:
            masks = step_flags(self._grid, step_pairs(self._grid, given))
        if len(shape) == 3 and not self._source.one_way_markers:
            refuse_one_way(self._grid, masks, self._opposite_places)
        return np.ascontiguousarray(masks)

    @cached
    def _opposite_places(self) -> NDArray[np.int64]:
        return opposite_places(self._grid)

    def weathers_of(self, weather: Any, worlds: int) -> NDArray[np.intp]:
        """By world, the number of its weather, from one name or one for each."""
        if weather is None or isinstance(weather, str):
            own = self.weathers.index(self._source.weather)
            return np.full(worlds, own if weather is None else self.weather_number(weather))
        names = in_order("weather", weather.tolist() if isinstance(weather, np.ndarray) else weather, 10**9)
        if len(names) != worlds:
            raise ScenarioError(f"weather has {len(names):,} names for {worlds:,} worlds")
        if not self._source.weathers and all(name is None for name in names):  # as `Search.weather` gives it
            return self.weathers_of(None, worlds)
        if others := [name for name in names if not isinstance(name, str)]:
            self.weather_number(others[0])  # raises, and does so before an unhashable name reaches the dict
        numbers = {name: self.weather_number(name) for name in dict.fromkeys(names)}
        return np.fromiter(map(numbers.__getitem__, names), np.intp, worlds)
