"""Collects every measurement, and prints the tables that docs/benchmarks.md quotes."""

from collections import defaultdict

import pytest

from bench.workloads import SIZES, workload

BASELINES = ("scipy baseline", "queue baseline")
_seconds = {}  # (row, map) -> seconds
_cells = defaultdict(dict)  # table -> (row, map) -> text, or the baseline that a time is set against


def pytest_addoption(parser):
    parser.addoption("--map", action="append", help="board, campaign, continent or a scenario's path; may repeat")


def pytest_generate_tests(metafunc):
    if "work" in metafunc.fixturenames:
        metafunc.parametrize("work", metafunc.config.getoption("map") or list(SIZES), indirect=True, scope="session")


@pytest.fixture(scope="session")
def work(request):
    return workload(request.param)


def duration(seconds):
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)):
        if seconds >= scale or unit == "ns":
            return f"{float(f'{seconds / scale:.3g}'):g} {unit}"


class Report:
    def __init__(self, benchmark):
        self.benchmark = benchmark

    def time(self, table, row, column, function, *, per=1, against=BASELINES[0]):
        """Record the median time of `function`, divided by the `per` items that one call handles."""
        function()
        self.benchmark.group = column
        self.benchmark(function)
        _seconds[row, column] = self.benchmark.stats.stats.median / per
        _cells[table][row, column] = (against,)


@pytest.fixture
def report(benchmark):
    return Report(benchmark)


@pytest.fixture
def note():
    """Record a figure that is not a time per call."""

    def record(table, row, column, text):
        _cells[table][row, column] = text

    return record


def _cell(table, row, column):
    cell = _cells[table].get((row, column), "")
    if isinstance(cell, str):
        return cell
    seconds, baseline = _seconds[row, column], _seconds.get((cell[0], column))
    if baseline is None or row == cell[0]:
        return duration(seconds)
    ratio = baseline / seconds
    return f"{duration(seconds)} ({ratio:,.{0 if ratio >= 20 else 2 if ratio < 3 else 1}f}\N{MULTIPLICATION SIGN})"


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    for table, cells in _cells.items():
        rows, columns = (list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True))
        lines = [[table, *columns], ["---"] * (len(columns) + 1)]
        lines += [[row, *(_cell(table, row, column) for column in columns)] for row in rows]
        terminalreporter.write_line("\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines))
