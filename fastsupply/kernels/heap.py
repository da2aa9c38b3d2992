"""A binary heap of pairs of a key and a node. Each call takes its size in words, and returns the new one."""

from fastsupply.kernels.compiler import inline
from fastsupply.kernels.spans import I64


@inline
def push(heap: I64, size: int, key: int, node: int) -> int:
    at = size
    while at and heap[(at - 2) >> 1 & -2] > key:
        parent = (at - 2) >> 1 & -2
        heap[at], heap[at + 1], at = heap[parent], heap[parent + 1], parent
    heap[at], heap[at + 1] = key, node
    return size + 2


@inline
def drop_least(heap: I64, size: int) -> int:
    size -= 2
    key, node, at = heap[size], heap[size + 1], 0
    while 2 * at + 2 < size:
        child = 2 * at + 2
        child += 2 * (heap[child + 2] < heap[child])
        if heap[child] >= key:
            break
        heap[at], heap[at + 1], at = heap[child], heap[child + 1], child
    heap[at], heap[at + 1] = key, node
    return size
