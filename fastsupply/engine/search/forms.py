"""The numbered forms that a search's units may take. A form is a unit with some values for its properties."""

import hashlib
import threading
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastsupply.engine.solving.models import Models
from fastsupply.engine.solving.source import Cells
from fastsupply.kernels.search.state import FORM_MODEL, FORM_UNIT, FORM_WORDS


class Forms:
    """The first forms are the scenario's own units. A search and all its copies share these, and only ever add to them."""

    def __init__(self, models: Models) -> None:
        self._units, self._lock = models.source.units, threading.Lock()
        self._added: list[Cells] = []
        self._numbers: dict[tuple[int, str], int] = {}
        self.shortcuts: dict[Hashable, int] = {}  # what a caller's changes have made of a form before
        self._table = np.zeros((len(self._units) + 16, FORM_WORDS), np.int64)
        self._table[: len(self._units), [FORM_UNIT, FORM_MODEL]] = np.arange(len(self._units))[:, None]
        # One attribute, so that another thread never sees a form without its model.
        self.latest: tuple[Models, NDArray[np.int64]] = models, self._table[: len(self._units)]

    def cells_of(self, form: int) -> Cells:
        """How a form differs from the scenario's unit."""
        return self._added[form - len(self._units)] if form >= len(self._units) else {}

    def form_of(self, unit: int, cells: Cells) -> int:
        """The form of a unit with these checked changes, which is added if it is new."""
        cells = {name: cell for name, cell in sorted(cells.items()) if repr(cell) != repr(self._units.cell(unit, name))}
        key = unit, repr(cells)
        with self._lock:
            if cells and key not in self._numbers:
                self._add(key, cells)
        return self._numbers[key] if cells else unit

    def _add(self, key: tuple[int, str], cells: Cells) -> None:
        models, (model,) = self.latest[0].with_models_for([(key[0], cells)])
        if (form := len(self._units) + len(self._added)) == len(self._table):
            self._table = np.concatenate([self._table, np.zeros_like(self._table)])
        hashed = int.from_bytes(hashlib.blake2b(repr(key).encode(), digest_size=8).digest(), signed=True)
        self._table[form] = key[0], model, hashed
        self._added.append(cells)
        self.latest, self._numbers[key] = (models, self._table[: form + 1]), form

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())
