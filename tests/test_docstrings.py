"""Every example in a docstring runs, with `fs` and `np` imported, and prints what it shows."""

import doctest
import importlib
from pathlib import Path

import numpy as np

import fastsupply as fs

SOURCE = Path(fs.__file__).parent


def examples_in(path):
    name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    found = doctest.DocTestFinder().find(importlib.import_module(name), globs={"fs": fs, "np": np})
    return [docstring for docstring in found if docstring.examples]


def test_every_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    for path in SOURCE.rglob("*.py"):
        if prompts := path.read_text(encoding="utf-8").count(">>> "):
            results = [runner.run(docstring) for docstring in examples_in(path)]
            assert sum(result.attempted for result in results) == prompts, f"doctest missed an example in {path}"
    assert runner.tries > 0
    assert runner.failures == 0
