"""Numba's compiler, cut down to what kernels need. Along with cache.py, this is the only file that extends its insides.

Numba would optimise each small function three times and turn it into machine code, and then do all that again in each
of its callers. Here a helper is only typed and lowered, and the kernel that contains it is optimised once.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import compiler, typed_passes, typing, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

# Kernels have no closures, `with` blocks, arrays or constant branches, so they skip the passes for those.
_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.GenericRewrites,
    untyped_passes.RewriteDynamicRaises,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.IRLegalization,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class _KernelLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """It is only ever linked into others, so it needs no machine code of its own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


# The usual context would try each of numpy's rules for `+` on every sum of two integers.
_typing_without_numpy = cache(typing.BaseContext)


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        state, manager = self.state, PassManager("kernel")
        state.typingctx = _typing_without_numpy()
        state.typingctx.refresh()
        state.targetctx = state.targetctx.subtarget(typing_context=state.typingctx)
        kind = _HelperLibrary if state.flags.no_compile else _KernelLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        for step in _PASSES:
            manager.add_pass(step)
        manager.finalize()
        return [manager]


def make_callable(function: Callable[..., Any], options: dict[str, Any]) -> None:
    """Let compiled code call a function. It is typed once for each list of argument types, whatever their values."""
    results: dict[tuple[Any, ...], Any] = {}

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], _: Any) -> Any:
            if (kinds := tuple(map(types.unliteral, arguments))) not in results:
                flags = cpu_target.options.parse_as_flags(compiler.Flags(), options | {"nopython": True})
                flags.no_compile = flags.no_cpython_wrapper = True
                contexts = cpu_target.typing_context, cpu_target.target_context
                results[kinds] = compiler.compile_extra(*contexts, function, kinds, None, flags, {}, None, Pipeline)
            return results[kinds].signature

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = results[signature.args]
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, values)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(generate)
