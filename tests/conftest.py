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
    "test_interrupts.py",
    "test_lost_clusters.py",
    "test_machine_code.py",
    "test_page_use.py",
    "test_start_up.py",
    "test_surroundings.py",
}
QUICK_EXAMPLES = 5


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(config, items):
    seen = set()
    for item in items:
        if item.path.name in SLOW_FILES or "browser" in item.fixturenames or item.function in seen:
            continue
        seen.add(item.function)
        item.add_marker("quick")
        if config.option.markexpr == "quick" and is_hypothesis_test(item.function):
            # A profile cannot lower the `max_examples` that a test sets for itself.
            item.function._hypothesis_internal_use_settings = settings(max_examples=QUICK_EXAMPLES)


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
