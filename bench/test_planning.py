"""How much the best cut finds in a given time."""

import pytest

import fastsupply as fs
from bench.shapes import front

TABLE = "`best_cut(3)`: units cut off"


@pytest.mark.parametrize("name", ["spearhead", "campaign"])
def test_best_cut(note, name):
    search = (fs.example(name) if name == "spearhead" else front(name)).solver("axis").search()
    note(TABLE, name, "in supply", str(search.count))
    note(TABLE, name, "by the best one hex", str(search.threats().max()))
    for seconds in (0.2, 5):
        cut = search.best_cut(3, time_limit=seconds)
        note(TABLE, name, f"after {seconds} s", f"{cut.loss}{', proven best' * cut.proven}")
