"""Whatever state the compile cache is in, a kernel runs."""

import numba
import pytest

from fastsupply.kernels.cache import keep_on_disk


def triple(number):
    return 3 * number


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Call a fresh copy of the function, and say whether it came from the cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def call():
        dispatcher = numba.njit(triple)
        keep_on_disk(dispatcher)
        assert dispatcher(5) == 15
        return bool(dispatcher.stats.cache_hits)

    assert not call()
    assert call()
    return call


DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "a hole": lambda data: data[: len(data) // 8] + bytes(len(data) // 8) + data[len(data) // 8 * 2 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_file_is_compiled_again_and_mended(run, tmp_path, pattern, damage):
    [path] = tmp_path.rglob(pattern)
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert not run()
    assert run()


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_file_that_can_be_neither_read_nor_replaced(run, tmp_path, pattern):
    [path] = tmp_path.rglob(pattern)
    path.unlink()
    path.mkdir()
    assert not run()


def test_each_processor_has_its_own_files(run, tmp_path, monkeypatch):
    codegen = type(numba.njit(triple).targetctx.codegen())
    with monkeypatch.context() as patch:
        patch.setattr(codegen, "magic_tuple", lambda _: ("another processor",))
        assert not run()
    assert len([*tmp_path.rglob("*.nbi")]) == 2
    assert run()
