"""Numba's disk cache, made safe: whatever is wrong with it, the kernel is compiled again."""

# Only this file and pipeline.py extend numba's private classes.

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_DIGEST_BYTES = hashlib.sha256().digest_size


class _CheckedFiles(IndexDataCacheFile):
    """Damaged machine code can load without complaint, so each file of it ends in a digest."""

    def _dump(self, value: Any) -> bytes:
        data = super()._dump(value)
        return data + hashlib.sha256(data).digest()

    def _load_data(self, name: str) -> Any:
        data = Path(self._data_path(name)).read_bytes()
        whole = hashlib.sha256(data[:-_DIGEST_BYTES]).digest() == data[-_DIGEST_BYTES:]
        return super()._load_data(name) if whole else None

    def _load_index(self) -> dict[Any, str]:
        with suppress(Exception):  # damage can raise anything
            return super()._load_index()
        return {}


class _Cache(FunctionCache):
    def __init__(self, dispatcher: Any, on_miss: Callable[[], None]) -> None:
        super().__init__(dispatcher.py_func)
        self._on_miss = on_miss
        # Numba numbers one function's files without a lock, so two processors could each take the other's code.
        processor = hashlib.sha256(repr(dispatcher.targetctx.codegen().magic_tuple()).encode()).hexdigest()[:8]
        name, stamp = f"{self._impl.filename_base}.{processor}", self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, name, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (found := self._try_to_load(signature, context)) is not None:
            return found
        self._on_miss()
        return self._try_to_load(signature, context)

    def _try_to_load(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, scipy.linalg included, which takes longer than a whole run.
        with suppress(Exception):
            rtsys.initialize(context)  # an entry's wrapper names its symbols
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError, ValueError):  # a damaged index may hold a name that no file can have
            super().save_overload(signature, result)


def keep_on_disk(dispatcher: Any, on_miss: Callable[[], None] = lambda: None) -> bool:
    """Returns False if no folder is writable. `on_miss` may wait for another process to fill the cache."""
    with suppress(RuntimeError, OSError):
        dispatcher._cache = _Cache(dispatcher, on_miss)
        return True
    return False
