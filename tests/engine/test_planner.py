"""Programs written by hand, for what generated ones seldom or never meet."""

import numpy as np
import pytest

import fastsupply as fs
from fastsupply.engine.program import Builder, Links, Program
from tests.engine.programs import solver_for


def board(rows):
    return Builder(fs.Grid(rows, 70, "odd-q"))


def rows(build, *numbers):
    mask = np.zeros(build.grid.shape, bool)
    mask[list(numbers), 0] = True
    return build.hexes(mask)


def solver_of(build, friendly, reach, **layers):
    program = Program(
        builder=build,
        friendly=np.array(friendly, bool),
        layers=layers,
        reach=reach,
        land=build.everywhere.fixed,
        sources=build.nowhere,
    )
    return solver_for(program)


def test_a_net_from_one_plan_serves_another_that_knows_more_hexes_to_be_closed():
    """Only the plan that keeps `far` lets the short leg share its search, and with it its bounds."""
    build = Builder(fs.Grid(200, 64, "odd-q"))
    leg = build.spread(rows(build, 0), build.way(open=~build.holding(np.array([False, True]))), 250)
    line = rows(build, *range(200))
    rail = build.way(build.into(line) & build.out_of(line), open=leg.within(3) | rows(build, *range(100, 200)))
    net = build.spread(rows(build, 0), rail).area
    solver, position = solver_of(build, [True, False], net, rail=net, far=leg.area), [150 * 64, -1]
    assert "  net  " in str(solver.program)
    assert not solver.solve(position).supplied.any()
    assert not solver.solve_many([position]).any()
    assert solver.search(hexes=position).count == 0


def test_an_unknown_may_be_the_whole_value_of_another():
    build = board(30)
    way = build.way(open=rows(build, *range(30)))
    *_, last = build.repeat(3, lambda each: [build.spread(rows(build, 0) | each[0], way, 1).area, *each[:2]])
    assert solver_of(build, [], last).solve([]).reach.sum() == 30


@pytest.mark.parametrize("layers", [0, 1])
def test_there_may_be_no_units_and_no_layers(layers):
    build = board(5)
    reach = build.spread(rows(build, 0), build.way(open=~build.holding(np.empty(0, bool), new_enemy=True)), 1).area
    solver = solver_of(build, [], reach, **dict.fromkeys(["only"] * layers, reach))
    assert solver.solve([]).layers.shape == (layers, 5, 70)
    assert solver.solve([]).reach.sum() == 3
    assert solver.solve_many(np.empty((300, 0), int)).shape == (300, 0)
    assert not solver.search(hexes=[]).threats().any()


def test_the_builder_refuses_what_the_kernels_cannot_run():
    build = board(5)
    with pytest.raises(ValueError, match="two prices"):
        build.way(costs=[(1, build.every_step), (2, build.into(rows(build, 1)))])
    with pytest.raises(ValueError, match="negative"):
        build.way(costs=[(-1, build.every_step)])
    with pytest.raises(ValueError, match="inside another"):
        build.repeat(1, lambda outer: build.repeat(1, lambda inner: [build.near(inner[0] | outer[0])]))
    with pytest.raises(ValueError, match="circle"):
        build.repeat(1, lambda each: [Links([build.every_step.mask], np.empty(0), np.empty((0, 2)), ~each[0], 1)])


def test_a_relay_may_be_read_both_before_its_circle_and_after():
    build, legs = board(30), []
    way = build.way(open=rows(build, *range(30)) & ~build.holding(np.array([True])))

    def values(unknowns):
        legs.append(build.relay([(9, rows(build, 0)), (2, unknowns[0] & rows(build, 9))], way))
        return [legs[0].area | legs[0].within(3) & rows(build, 1)]

    (grown,) = build.repeat(1, values)
    supply = solver_of(build, [False], grown, grown=grown, nearer=legs[0].within(8)).solve([-1])
    assert supply.layers.sum(axis=(1, 2)).tolist() == [12, 11]
