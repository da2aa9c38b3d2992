"""The compile policy of every kernel: lazy, cached on disk, and free of the GIL."""

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_type_hints

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from fastsupply.kernels.cache import keep_on_disk
from fastsupply.kernels.structs import numba_type
from fastsupply.lazy import cached

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# A fork waits for any compilation, since the child would inherit the compiler's lock and never see it released.
if hasattr(os, "register_at_fork"):
    _release = global_compiler_lock.release
    os.register_at_fork(before=global_compiler_lock.acquire, after_in_parent=_release, after_in_child=_release)


def kernel(function: Function) -> Function:
    """A function that only other kernels call."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inline(function: Function) -> Function:
    """A small kernel that is always compiled into its caller."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


@cache
def fingerprint() -> str:
    """Numba's cache notices neither an edit to a callee in another file nor bounds checks. This does."""
    digest = hashlib.sha256(str(numba.config.BOUNDSCHECK).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


@cache
def _explain_wait() -> None:
    logging.getLogger("fastsupply").warning(
        "fastsupply: compiling kernels for this processor; it takes some seconds, and later runs reuse them"
    )


class _CompileNotice(event.Listener):
    def on_start(self, _: Any) -> None:
        _explain_wait()

    def on_end(self, _: Any) -> None:
        pass


class entry:
    """A kernel that Python calls. Its annotations are its one signature, and nothing dispatches on types."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._dispatchers: list[Any] = []  # they own the code; threads that race to compile each add one
        function.__qualname__ += f"_{fingerprint()}"

    @cached
    def compiled(self) -> Callable[..., Any]:
        hints = get_type_hints(self.function, include_extras=True)
        del hints["return"]
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(self.function)
        keep_on_disk(dispatcher)
        with event.install_listener("numba:compile", _CompileNotice()):
            code = dispatcher.compile(tuple(map(numba_type, hints.values())))
        self._dispatchers.append(dispatcher)
        return code

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)
