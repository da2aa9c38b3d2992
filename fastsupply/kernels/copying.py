"""Copy a struct with all that it owns, in a few array operations however many structs that is.

The copy lies in two blocks of memory. The first has the headers and arrays, and the second has the arrays whose
contents do not matter. Python objects for the parts of a copy are made only when they are asked for.
"""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastsupply.kernels.structs import Struct, address_of

Root = TypeVar("Root", bound=Struct)
Bytes = NDArray[np.uint8]
Blocks = tuple[Bytes, Bytes]
Maker = Callable[[Blocks], Any]

COPIED, UNSET = range(2)
_ALIGNMENT = 64
_PADDING = np.zeros(_ALIGNMENT, np.uint8)


def _aligned_block(size: int) -> tuple[Bytes, int]:
    spare = np.empty(size + _ALIGNMENT, np.uint8)
    skipped = -(address := address_of(spare)) % _ALIGNMENT
    return spare[skipped : skipped + size], address + skipped


class _Survey:
    """Walks a struct, and decides where each of its parts lies in a copy."""

    def __init__(self) -> None:
        self.pieces: list[Bytes] = []  # which make the first block, end to end
        self.sizes = [0, 0]
        self.pointers: list[tuple[int, int, int]] = []  # a word of the first block, and the block and byte it points to
        self.zeroed: list[int] = []
        self._seen: dict[tuple[int, int], tuple[int, Maker]] = {}

    def _place(self, content: Bytes, block: int = COPIED) -> int:
        start, padding = self.sizes[block], -content.size % _ALIGNMENT
        self.sizes[block] += content.size + padding
        if block == COPIED:
            self.pieces += [piece for piece in (content, _PADDING[:padding]) if piece.size]
        return start

    def _array(self, array: NDArray[Any], block: int) -> tuple[int, Maker]:
        if (key := (address_of(array), array.nbytes)) not in self._seen:
            start, dtype, shape = self._place(array.reshape(-1).view(np.uint8), block), array.dtype, array.shape
            self._seen[key] = start, lambda blocks: np.ndarray(shape, dtype, blocks[block], start)
        return self._seen[key]

    def _list(self, items: list[Struct]) -> tuple[int, Maker]:
        start, parts = self._place(np.zeros(8 * len(items), np.uint8)), [*map(self.struct, items)]
        self.pointers += [(start // 8 + number, COPIED, at) for number, (at, _) in enumerate(parts)]
        return start, lambda blocks: [make(blocks) for _, make in parts]

    def struct(self, struct: Struct) -> tuple[int, Maker]:
        """Where the copy's header lies, and a function that makes its Python object."""
        if (key := (struct.address, -1)) in self._seen:
            return self._seen[key]
        kind, header = type(struct), np.frombuffer(struct.header, np.uint8)
        start, size, makers, same = self._place(header), header.size, {}, {"owners": struct.owners}
        for name, word in kind.words_of_fields():
            value, block = getattr(struct, name), UNSET if name in kind.unset else COPIED
            if name in kind.variables:
                self.zeroed += [start // 8 + word] if block == UNSET else []
            elif name in kind.shared or not isinstance(value, Struct | list | np.ndarray):
                same[name] = value
            else:
                at, makers[name] = self._part(value, block)
                self.pointers.append((start // 8 + word, block, at))
        self._seen[key] = start, lambda blocks: kind.over(blocks[COPIED][start : start + size], same, makers, blocks)
        return self._seen[key]

    def _part(self, value: Any, block: int) -> tuple[int, Maker]:
        if isinstance(value, np.ndarray):
            return self._array(value, block)
        return self._list(value) if isinstance(value, list) else self.struct(value)


class Copier(Generic[Root]):
    """Copies one struct as it is at each call. Make a new one whenever a field is given another array."""

    def __init__(self, root: Root) -> None:
        survey = _Survey()
        self._make, self._pieces, self._sizes = survey.struct(root)[1], survey.pieces, survey.sizes
        pointers = np.array(survey.pointers, np.int64).reshape(-1, 3)
        self._pointers = [np.ascontiguousarray(pointers[pointers[:, 1] == block, ::2].T) for block in (COPIED, UNSET)]
        self._zeroed = np.array(survey.zeroed, np.int64)

    def copy(self) -> tuple[Root, "Copier[Root]"]:
        """A copy, and a copier for that."""
        (copied, first), (unset, second) = map(_aligned_block, self._sizes)
        words = np.concatenate(self._pieces, out=copied).view(np.int64)
        for (places, offsets), address in zip(self._pointers, (first, second), strict=True):
            words[places] = offsets + address
        words[self._zeroed] = 0
        copier = object.__new__(type(self))
        copier.__dict__.update(self.__dict__, _pieces=[copied])
        return self._make((copied, unset)), copier
