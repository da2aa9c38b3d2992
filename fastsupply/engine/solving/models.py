"""Units whose properties change, without new programs for each change.

The rules see a unit only through the sets of units that it is in. So a changed unit can take those from a *model*: any
unit that the rules cannot tell from it. Where the scenario has none, a spare one is added, which is never on the map.
"""

import weakref
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.checks import as_array, instance, whole_number
from fastsupply.engine.solving.source import Cells, ProgramSource
from fastsupply.engine.solving.variants import Variants
from fastsupply.errors import ScenarioError, located
from fastsupply.lazy import cached

MAX_SPARES = 4096
_MOST_KEPT_SPARES = 256
_MOST_CODES = 1 << 16  # that are counted in a table, and not sorted


class Models:
    """It never changes. `sides` have its spare units, after the scenario's."""

    def __init__(self, own: Sequence[Variants], spares: Sequence[tuple[int, Cells]] = ()) -> None:
        self.own, self.spares, self.source = own, spares, own[0].source
        source = self.source.with_spares(spares) if spares else None
        self.sides = [Variants(source, each.side) for each in own] if source else own

    @cached
    def by_likeness(self) -> dict[Hashable, int]:
        units = len(self.source.units)
        found = {self.source.likeness(*spare): units + number for number, spare in enumerate(self.spares)}
        return found | self.own[0].kept("likenesses", lambda: _likenesses(self.source))[0]

    def has_models_for(self, changed: Sequence[tuple[int, Cells]]) -> bool:
        return all(self.source.likeness(*each) in self.by_likeness for each in changed)

    def with_models_for(self, changed: Sequence[tuple[int, Cells]]) -> tuple["Models", list[int]]:
        """These models, with any that some changed units lack; and the model of each of those."""
        known, new = self.by_likeness, dict[Hashable, tuple[int, Cells]]()
        likenesses = [self.source.likeness(*each) for each in changed]
        for likeness, each in zip(likenesses, changed, strict=True):
            if likeness not in known:
                new.setdefault(likeness, each)
        whole_number("the number of new kinds of unit", len(self.spares) + len(new), 0, MAX_SPARES)
        models = Models(self.own, [*self.spares, *new.values()]) if new else self
        return models, [models.by_likeness[likeness] for likeness in likenesses]

    def __reduce__(self) -> tuple[Any, ...]:
        return Models, (self.own, self.spares)


def _likenesses(source: ProgramSource) -> tuple[dict[Hashable, int], NDArray[np.int64]]:
    """The first unit of each likeness, and that for each unit."""
    firsts: dict[Hashable, int] = {}
    by_unit = [firsts.setdefault(source.likeness(unit, {}), unit) for unit in range(len(source.units))]
    return firsts, np.array(by_unit, np.int64)


def _numbered(values: NDArray[Any]) -> tuple[list[Any], NDArray[np.int64]]:
    """The different values, and for each entry the number of its own."""
    if values.dtype == object:
        numbers: dict[tuple[type, Any], int] = {}
        try:
            codes = [numbers.setdefault((type(value), value), len(numbers)) for value in values.flat]
        except TypeError as error:
            raise ScenarioError(f"its values must be flags, numbers, text or None ({error})") from None
        return [value for _, value in numbers], np.array(codes, np.int64).reshape(values.shape)
    if values.dtype.kind in "biu" and 0 <= values.min() <= values.max() < _MOST_CODES:
        whole = values.astype(np.int64)
        occurs = np.bincount(whole.ravel()) != 0
        return np.flatnonzero(occurs).astype(values.dtype).tolist(), (occurs.cumsum() - 1)[whole]
    different, which = np.unique(values, return_inverse=True)
    return different.tolist(), which.reshape(values.shape)


def models_of_worlds(variants: Variants, properties: Any, worlds: int) -> tuple[Variants, NDArray[np.int32]]:
    """For a caller's properties, each [units] or [worlds, units]: the rules with every model, and each unit's model."""
    source = variants.source
    units, by_unit = len(source.units), variants.kept("likenesses", lambda: _likenesses(source))[1]
    firsts, kind_of = np.unique(by_unit, return_inverse=True)
    kinds: list[tuple[int, dict[Any, Any]]] = [(unit, {}) for unit in firsts.tolist()]
    for name, given in instance("properties", properties, Mapping).items():
        with located(f"properties.{name}"):
            given = given.tolist() if isinstance(given, np.ma.MaskedArray) else given  # masked is None
            values = as_array("it", given, None if isinstance(given, np.ndarray) else object)
            if values.shape not in ((units,), (worlds, units)):
                raise ScenarioError(f"it must have shape [{units}] or [{worlds}, {units}], not {list(values.shape)}")
            if values.size:
                different, which = _numbered(values)
                pairs, kind_of = _numbered(kind_of * len(different) + which)
                parts = (divmod(pair, len(different)) for pair in pairs)
                kinds = [(kinds[kind][0], kinds[kind][1] | {name: different[value]}) for kind, value in parts]
    changed = [(unit, source.checked_cells(unit, cells)) for unit, cells in kinds]
    # The latest are kept. They must not refer back to `variants`, or a large map's memory would wait for the collector.
    latest = variants.kept("models", lambda: [Models([weakref.proxy(variants)])])
    # Spares that earlier batches needed slow every solve, so they are dropped once there are many.
    known = (
        latest[0]
        if len(latest[0].spares) <= _MOST_KEPT_SPARES or latest[0].has_models_for(changed)
        else Models(latest[0].own)
    )
    models, numbers = known.with_models_for(changed)
    latest[0] = models
    return models.sides[0], np.array(numbers, np.int32)[kind_of]
