"""The compile policy of every kernel: lazy, cached on disk, and free of the GIL."""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import MappingProxyType
from typing import Any, ClassVar, TypeVar, get_type_hints

import numba
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from fastsupply.errors import ScenarioError
from fastsupply.kernels.ahead import ahead
from fastsupply.kernels.cache import keep_on_disk
from fastsupply.kernels.pipeline import Pipeline, make_callable
from fastsupply.kernels.structs import numba_type
from fastsupply.lazy import cached

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = "fastsupply.kernels."
# Kernels allocate nothing, so they need no reference counting.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# A fork waits for any compilation, since the child would inherit the compiler's lock and never see it released.
if hasattr(os, "register_at_fork"):
    _release = global_compiler_lock.release
    os.register_at_fork(before=global_compiler_lock.acquire, after_in_parent=_release, after_in_child=_release)


def kernel(function: Function) -> Function:
    """A function that only other kernels call."""
    make_callable(function, _OPTIONS)
    return function


def inline(function: Function) -> Function:
    """A small kernel that is always compiled into its caller."""
    make_callable(function, _OPTIONS | {"forceinline": True})
    return function


@cache
def _source(module: str) -> bytes:
    spec: Any = sys.modules[module].__spec__
    return spec.loader.get_data(spec.origin)  # which may lie in a zip


@cache
def fingerprint(module: str) -> str:
    """Numba's cache notices neither an edit to a callee in another file nor bounds checks. This does."""
    digest = hashlib.sha256(_source(module) + str(numba.config.BOUNDSCHECK).encode())
    for names in re.findall(
        rb"^from fastsupply\.kernels(?:\.([\w.]+) import| import (\w+)\b)", _source(module), re.MULTILINE
    ):
        digest.update(fingerprint(_PACKAGE + b"".join(names).decode()).encode())
    return digest.hexdigest()[:12]


class linked:
    """A kernel that others `call` by its address, so that it is compiled only if some plan uses it.

    Its annotations are its one signature, and nothing dispatches on types.
    """

    _options = MappingProxyType({"no_cpython_wrapper": True})
    defined: ClassVar[dict[str, "linked"]] = {}

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.name = f"{function.__module__.removeprefix(_PACKAGE)}.{function.__name__}"
        self.defined[self.name] = self
        self.__doc__ = function.__doc__
        self._dispatchers: list[Any] = []  # they own the code; threads that race to compile each add one
        function.__qualname__ += f"_{fingerprint(function.__module__)}"

    def _new_dispatcher(self) -> Any:
        if numba.config.DISABLE_JIT:
            raise ScenarioError("NUMBA_DISABLE_JIT is set, but fastsupply's kernels run only when compiled; unset it")
        return numba.njit(pipeline_class=Pipeline, **self._options, **_OPTIONS)(self.function)

    @property
    def has_cache(self) -> bool:
        return keep_on_disk(self._new_dispatcher())

    @cached
    def _result(self) -> Any:
        dispatcher, hints = self._new_dispatcher(), get_type_hints(self.function, include_extras=True)
        del hints["return"]
        signature = tuple(map(numba_type, hints.values()))
        try:
            if not keep_on_disk(dispatcher, lambda: ahead.claim(self.name, is_shared=True)):
                ahead.claim(self.name, is_shared=False)
            dispatcher.compile(signature)
        finally:
            ahead.release(self.name)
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


def compile_on_request() -> None:
    """The second process of ahead.py. It compiles each kernel that is named on a line of stdin."""
    ahead.expect([])
    print(flush=True)
    for line in sys.stdin:
        name = line.strip()
        module = name.rpartition(".")[0]
        import_module(module if module.startswith("fastsupply.") else _PACKAGE + module)
        linked.defined[name].address  # noqa: B018
        print(flush=True)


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
