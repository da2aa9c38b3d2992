"""The way from a user's compiled code back to the Python search, for what only that can do."""

import ctypes
from typing import Any

from fastsupply.kernels.search.asking import FAILED, INTERRUPTED


@ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.py_object, *[ctypes.c_int64] * 4)
def _call_owner(search: Any, *arguments: int) -> int:
    """The search is alive, since it is an argument of the compiled call. An exception could not pass through C."""
    try:
        return search.answer_compiled_code(*arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BaseException:
        return FAILED


CALL_OWNER: int = ctypes.cast(_call_owner, ctypes.c_void_p).value or 0
