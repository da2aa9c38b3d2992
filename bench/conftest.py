"""Collects every measurement, and prints the tables that docs/benchmarks.md quotes."""

import timeit
from collections import defaultdict

import pytest

from bench.workloads import SIZES, workload
from fastsupply.benchmark.rates import duration

BASELINES = ("scipy baseline", "queue baseline")
# The order of the printed tables. `solve` measures the baseline for the three after it.
SUBJECTS = (
    "start_up",
    "jobs",
    "solve",
    "planning",
    "search",
    "whole_game",
    "ai",
    "serving",
    "worlds",
    "unkind_maps",
    "floors",
    "turns",
    "other_games",
    "shapes",
    "real_games",
    "unkind_rules",
    "explaining",
    "pictures",
    "processors",
)
_seconds = {}  # (row, map) -> seconds
_baselines = {}  # (row, map) -> its function, for the map in hand
_cells = defaultdict(dict)  # table -> (row, map) -> text, or the baseline that a time is set against


def pytest_addoption(parser):
    parser.addoption("--map", action="append", help="board, campaign, continent or a scenario's path; may repeat")


def pytest_generate_tests(metafunc):
    if "work" in metafunc.fixturenames:
        metafunc.parametrize("work", metafunc.config.getoption("map") or list(SIZES), indirect=True, scope="session")


@pytest.hookimpl(tryfirst=True)  # before pytest groups the tests by map
def pytest_collection_modifyitems(items):
    """A file that `SUBJECTS` does not list runs last."""
    places = {f"test_{subject}": place for place, subject in enumerate(SUBJECTS)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


@pytest.fixture(scope="session")
def work(request):
    return workload(request.param)


def _repeats(key):
    return max(int(0.2 / _seconds[key]), 1)


class Report:
    def __init__(self, benchmark):
        self.benchmark = benchmark

    def time(self, table, row, column, function, *, per=1, against=BASELINES[0]):
        """Record the best time of `function`, divided by the `per` items that one call handles."""
        function()
        self.benchmark.group = column
        self.benchmark(function)
        _seconds[row, column] = self.benchmark.stats.stats.min / per
        _cells[table][row, column] = (against,)
        if row == BASELINES[0]:
            _baselines.clear()
            _baselines[row, column] = function
        elif (key := (against, column)) in _baselines:  # one slow spell of the baseline's would flatter every row
            _seconds[key] = min(_seconds[key], *timeit.repeat(_baselines[key], number=1, repeat=_repeats(key)))

    def baseline(self, row, column, seconds):
        """Record a time that only serves as the `against` of another."""
        _seconds[row, column] = seconds

    def seconds(self, row, column):
        if (row, column) not in _seconds:
            pytest.skip(f"{row} was not measured in this run")
        return _seconds[row, column]


@pytest.fixture
def report(benchmark):
    return Report(benchmark)


@pytest.fixture
def note():
    """Record text, or a time measured some other way, perhaps with a longer one to set it against."""

    def record(table, row, column, value, against=None):
        _cells[table][row, column] = value if isinstance(value, str) else _time(value, against)

    return record


def _time(seconds, against):
    if against is None:
        return duration(seconds)
    ratio = against / seconds
    return f"{duration(seconds)} ({ratio:,.{0 if ratio >= 20 else 2 if ratio < 3 else 1}f}\N{MULTIPLICATION SIGN})"


def _cell(table, row, column):
    cell = _cells[table].get((row, column), "")
    if isinstance(cell, str):
        return cell
    return _time(_seconds[row, column], None if row == cell[0] else _seconds.get((cell[0], column)))


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    for table, cells in _cells.items():
        rows, columns = (list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True))
        lines = [[table, *columns], ["---"] * (len(columns) + 1)]
        lines += [[row, *(_cell(table, row, column) for column in columns)] for row in rows]
        terminalreporter.write_line("\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines))
