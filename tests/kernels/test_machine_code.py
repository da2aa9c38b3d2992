import os
import platform
import re
import subprocess
import sys

import pytest

INSPECT = """
from fastsupply.kernels import dense
dense.fill.address
print(*dense.fill._dispatchers[0].inspect_asm().values())
"""

OVERRUN = """
import numpy as np
from fastsupply.engine.planning.layout import Layout
from fastsupply import Grid
from fastsupply.kernels.planes import pack_hexes
pack_hexes(Layout(Grid(40, 60, "odd-q"), 7).strips, np.zeros(2400, np.uint8), 255, np.zeros(3, np.int64))
"""


def run(code, cache, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache), **environment}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="reads x86 assembly")
def test_a_dense_level_compiles_to_vector_instructions(tmp_path):
    assembly = run(INSPECT, tmp_path, NUMBA_BOUNDSCHECK="0").stdout
    assert len(re.findall(r"\b(v?pand|v?andps|vpternlog)", assembly)) >= 8
    assert re.search(r"\bv?psrlq", assembly)


def test_bounds_checks_reach_into_the_kernels(tmp_path):
    assert "IndexError" in run(OVERRUN, tmp_path, NUMBA_BOUNDSCHECK="1").stderr
