import signal
import sys
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from fastsupply.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A shell starts a background job with Ctrl-C ignored, and the tests of interrupts would then wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

# These wait for other processes, a browser, a cluster or the compiler, so `pytest -m quick` leaves them out.
SLOW_FILES = {
    "test_ahead.py",
    "test_interrupts.py",
    "test_lost_clusters.py",
    "test_machine_code.py",
    "test_page_use.py",
    "test_start_up.py",
    "test_surroundings.py",
}
# So do these tests in other files, or else they try every case of something.
SLOW_TESTS = {
    "runTest",  # a state machine, whose examples the limit below cannot reach
    "test_a_forked_process_solves_whatever_threads_its_parent_gave_highs",
    "test_a_terminal_shows_progress_and_ctrl_c_reports_the_worlds_done",
    "test_a_worker_that_dies_changes_nothing",
    "test_an_unreachable_scheduler",
    "test_any_document_becomes_any_other",
    "test_compiled_code",
    "test_dask_local_from_the_command_line",
    "test_every_way_for_a_river_to_join_another",
    "test_nothing_outlives_a_killed_parent",
    "test_reach_equals_the_reference",
    "test_the_programs_use_every_kernel_in_solves_and_in_blocks",
}
QUICK_EXAMPLES = 5


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(config, items):
    seen = set()
    for item in items:
        is_slow = item.path.name in SLOW_FILES or item.originalname in SLOW_TESTS or "browser" in item.fixturenames
        if is_slow or item.function in seen:
            continue
        seen.add(item.function)
        item.add_marker("quick")
        if config.option.markexpr == "quick" and is_hypothesis_test(item.function):
            # A profile cannot lower the `max_examples` that a test sets for itself.
            item.function._hypothesis_internal_use_settings = settings(max_examples=QUICK_EXAMPLES)


@pytest.fixture(autouse=True)
def _own_legs_either_way(request, monkeypatch):
    """Small random worlds have few HQs, so two seeds in three are traced as if they had many."""
    given = getattr(getattr(request.node, "callspec", None), "params", {})
    if given.get("game") == "additions" and given["seed"] % 3:
        monkeypatch.setattr("fastsupply.custom.language.compiler.MOST_BRANCHES", 0)


@dataclass
class Run:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fastsupply", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *capsys.readouterr())

    return run
