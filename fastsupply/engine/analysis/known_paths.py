"""The supply paths that a search for the best cut has seen. A unit stays in supply while one of its paths is untouched.

Up to 64 units are *targets*, each with one bit. A *round* holds one path for each target that was then in supply. For
each candidate blow, it stores the bits of the targets whose path that would touch.
"""

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
MOST_TARGETS = 64
_MOST_ROUNDS, _MOST_WORDS = 512, 2**23
_ROUNDS_IN_USE = 64  # only the latest rounds that still have an untouched path are used


class KnownPaths:
    def __init__(self, targets: NDArray[np.int64], weights: NDArray[np.int64], candidates: int) -> None:
        """`weights` is by unit."""
        self.targets, self.bits = targets, np.uint64(1) << np.arange(len(targets), dtype=np.uint64)
        self.tags = np.zeros(len(weights), np.uint64)
        self.tags[targets] = self.bits
        by_bit = np.append(weights[targets], np.zeros(MOST_TARGETS - len(targets), np.int64)).reshape(8, 8)
        self._by_byte = by_bit @ (np.arange(256) >> np.arange(8)[:, None] & 1)
        room = min(max(_MOST_WORDS // candidates, 2), _MOST_ROUNDS)
        self._touched, self._alive, self._rounds = np.zeros((room, candidates), np.uint64), np.zeros(room, np.uint64), 0

    def weight_of(self, bits: Bits | np.uint64) -> NDArray[np.int64]:
        by_byte = np.asarray(bits, "<u8")[..., None].view(np.uint8)
        return self._by_byte[np.arange(8), by_byte].sum(axis=-1)

    def add(self, alive: np.uint64, touched: Bits) -> None:
        """Add a round, in place of the oldest if there is no room."""
        at = self._rounds % len(self._alive)
        self._alive[at], self._touched[at], self._rounds = alive, touched, self._rounds + 1

    @property
    def latest(self) -> Bits:
        return self._touched[(self._rounds - 1) % len(self._alive)]

    def untouched_by(self, placed: list[int]) -> tuple[Bits, Bits]:
        """By round, latest first: the targets whose paths `placed` leaves alone, and which each hex touches."""
        rounds = np.arange(self._rounds - 1, max(self._rounds - len(self._alive), 0) - 1, -1) % len(self._alive)
        left = self._alive[rounds] & ~np.bitwise_or.reduce(self._touched[rounds[:, None], placed], axis=1)
        rounds, left = rounds[left != 0][:_ROUNDS_IN_USE], left[left != 0][:_ROUNDS_IN_USE]
        return left, self._touched[rounds] & left[:, None]
