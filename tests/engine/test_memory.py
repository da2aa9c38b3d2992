"""Python's collector of cycles counts objects and not bytes, so it would leave large maps lying for a long time."""

import gc
import weakref

import pytest

import fastsupply as fs
from fastsupply.engine.planning.plan import Plan
from fastsupply.game.registry import example_files


@pytest.fixture
def plans(monkeypatch):
    made, add_plane = weakref.WeakSet(), Plan.add_plane
    monkeypatch.setattr(
        Plan, "add_plane", lambda plan, *given, **facts: made.add(plan) or add_plane(plan, *given, **facts)
    )
    return made


def use(scenario):
    solver = scenario.solver(scenario.sides[0])
    assert solver.solve(scenario.units.hex).reach.shape == solver.search().threats().shape
    solver.solve_many([scenario.units.hex] * 50)
    fs.whatif.run(scenario, solver.side, worlds=10)
    return solver


@pytest.mark.parametrize("example", example_files())
def test_plans_and_programs_go_when_their_solver_does(example, plans):
    use(fs.example(example))  # compiling leaves cycles of its own, which hold the caller's frames
    gc.collect()
    gc.disable()
    try:
        solver = use(fs.example(example))
        builder, has_circle = weakref.ref(solver.program.builder), any(stage.body for stage in solver._plan.stages)
        assert plans
        del solver
        assert not plans
        assert has_circle or builder() is None
    finally:
        gc.enable()
