"""The command that compiles every kernel ahead of time."""

import pkgutil
import time
from importlib import import_module

from fastsupply import kernels
from fastsupply.cli.progress import progress_bar
from fastsupply.errors import ScenarioError
from fastsupply.game.registry import all_games
from fastsupply.kernels.ahead import ahead
from fastsupply.kernels.compiler import linked


def every_kernel() -> list[linked]:
    for module in pkgutil.walk_packages(kernels.__path__, f"{kernels.__name__}."):
        import_module(module.name)
    for game in all_games():
        game.commands()  # which imports the kernels of its turn
    return list(linked.defined.values())


def warm() -> None:
    """Compile every kernel for this processor now, so that no later run waits.

    Run it when you build a container, or once on each kind of machine in a cluster.
    """
    start, wanted = time.monotonic(), every_kernel()
    if not all(each.has_cache for each in wanted):
        raise ScenarioError("no folder for compiled kernels can be written; set NUMBA_CACHE_DIR to one that can")
    ahead.expect([each.name for each in wanted])
    with progress_bar("kernels", len(wanted)) as show:
        for done, each in enumerate(wanted, 1):
            each.address  # noqa: B018
            show(done)
    print(f"{len(wanted)} kernels are ready, after {time.monotonic() - start:.0f} s")
