"""The numbered forms that a search's units may take. A form is a unit with some values for its properties."""

import hashlib
from collections.abc import Hashable
from copy import copy

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.solving.models import Models
from fastsupply.engine.solving.source import Cells
from fastsupply.kernels.search.state import FORM_MODEL, FORM_UNIT, FORM_WORDS


class Forms:
    """The first forms are the scenario's own units. Copies of a search share these until one adds a form."""

    def __init__(self, models: Models) -> None:
        self.models, self.is_shared, units = models, False, len(models.source.units)
        self._added: list[tuple[int, Cells]] = []
        self._numbers: dict[tuple[int, str], int] = {}
        self.shortcuts: dict[Hashable, int] = {}  # what a caller's changes have made of a form before
        self._table = np.zeros((units + 16, FORM_WORDS), np.int64)
        self._table[:units, FORM_UNIT] = self._table[:units, FORM_MODEL] = np.arange(units)

    @property
    def table(self) -> NDArray[np.int64]:
        return self._table[: len(self.models.source.units) + len(self._added)]

    def cells_of(self, number: int) -> Cells:
        """How a form differs from the scenario's unit."""
        units = len(self.models.source.units)
        return self._added[number - units][1] if number >= units else {}

    def with_form(self, unit: int, cells: Cells) -> tuple["Forms", int]:
        """Forms that include this one, whose cells have been checked, and its number. They may be these same ones."""
        own = self.models.source.units
        cells = {name: cell for name, cell in sorted(cells.items()) if repr(cell) != repr(own.cell(unit, name))}
        if (number := self._numbers.get(key := (unit, repr(cells))) if cells else unit) is not None:
            return self, number
        models, (model,) = self.models.with_models_for([(unit, cells)])
        forms = copy(self) if self.is_shared or models is not self.models else self
        return forms, forms.add(models, model, key, cells)

    def add(self, models: Models, model: int, key: tuple[int, str], cells: Cells) -> int:
        if (number := len(self.table)) == len(self._table):
            self._table = np.concatenate([self._table, np.zeros_like(self._table)])
        hashed = int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=8).digest(), signed=True)
        self._table[number], self.models, self._numbers[key] = (key[0], model, hashed), models, number
        self._added.append((key[0], cells))
        return number

    def __copy__(self) -> "Forms":
        forms = object.__new__(Forms)
        vars(forms).update({name: part if name == "models" else copy(part) for name, part in vars(self).items()})
        forms.is_shared = False
        return forms
