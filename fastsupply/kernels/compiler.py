"""The compile policy of every kernel: lazy, cached on disk, and free of the GIL."""

import hashlib
import logging
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from types import MappingProxyType
from typing import Any, TypeVar, get_type_hints

import numba
from numba import types
from numba.core import cgutils, event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from fastsupply.errors import ScenarioError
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
def _source(module: str) -> bytes:
    spec: Any = sys.modules[module].__spec__
    return spec.loader.get_data(spec.origin)  # which may lie in a zip


@cache
def fingerprint(module: str) -> str:
    """Numba's cache notices neither an edit to a callee in another file nor bounds checks. This does."""
    digest = hashlib.sha256(_source(module) + str(numba.config.BOUNDSCHECK).encode())
    for imported in re.findall(rb"^from (fastsupply\.kernels\.[\w.]+) import", _source(module), re.MULTILINE):
        digest.update(fingerprint(imported.decode()).encode())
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


class linked:
    """A kernel that others `call` by its address, so that it is compiled only if some plan uses it.

    Its annotations are its one signature, and nothing dispatches on types.
    """

    _options = MappingProxyType({"no_cpython_wrapper": True})

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        self._dispatchers: list[Any] = []  # they own the code; threads that race to compile each add one
        function.__qualname__ += f"_{fingerprint(function.__module__)}"

    @cached
    def _result(self) -> Any:
        if numba.config.DISABLE_JIT:
            raise ScenarioError("NUMBA_DISABLE_JIT is set, but fastsupply's kernels run only when compiled; unset it")
        hints = get_type_hints(self.function, include_extras=True)
        del hints["return"]
        signature = tuple(map(numba_type, hints.values()))
        dispatcher = numba.njit(**self._options, **_OPTIONS)(self.function)
        keep_on_disk(dispatcher)
        with event.install_listener("numba:compile", _CompileNotice()):
            dispatcher.compile(signature)
        self._dispatchers.append(dispatcher)
        return dispatcher.overloads[signature]

    @cached
    def address(self) -> int:
        return self._result.library.get_pointer_to_function(self._result.fndesc.llvm_func_name)


class entry(linked):
    """A kernel that Python calls."""

    _options = MappingProxyType({"nogil": True})

    @cached
    def compiled(self) -> Callable[..., Any]:
        return self._result.entry_point

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)


def emit_call(context: Any, builder: Any, address: Any, kinds: list[Any], values: list[Any]) -> Any:
    """The code of `call`, for other intrinsics."""
    convention = context.call_conv
    function = builder.inttoptr(address, convention.get_function_type(types.int64, kinds).as_pointer())
    status, result = convention.call_function(builder, function, types.int64, kinds, values)
    with builder.if_then(status.is_error, likely=False):
        convention.return_status_propagate(builder, status)
    return result


@intrinsic
def call(_: Any, address: Any, arguments: Any) -> Any:
    """Call the kernel at an address with a tuple of arguments. A struct may be given as its address.

    The result is the kernel's if that is an integer or a bool.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit_call(context, builder, values[0], list(arguments), cgutils.unpack_tuple(builder, values[1]))

    return types.int64(types.int64, arguments), generate
