import csv
import json
import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

import fastsupply as fs
from fastsupply import whatif
from fastsupply.game.registry import example_path
from fastsupply.whatif import Event, WhatIf, executors, job
from tests.whatif.test_probabilities import BASE, CASES

SCENARIO = fs.example("spearhead")
COMMAND = ["what-if", "example:spearhead", "--side", "axis"]


def everything(outcome):
    arrays = (outcome.probability, outcome.low, outcome.high, outcome.on_map, outcome.hex_probability, outcome.cut_off)
    return [array.tobytes() for array in arrays], outcome.worlds, outcome.stopped, outcome.influences("4 Pz")


def run(**options):
    return whatif.run(SCENARIO, "axis", **{"worlds": 300_001, "seed": 7, "watch": "4 Pz"} | options)


def test_a_seed_gives_one_result_on_any_number_of_threads():
    assert everything(run()) == everything(run(threads=2)) == everything(run(threads=5)) != everything(run(seed=8))


def test_it_stops_at_the_same_place_once_the_intervals_are_narrow():
    outcome = run(worlds=10**9, width=0.005)
    assert (outcome.stopped, (outcome.high - outcome.low).max() <= 0.005) == ("width", True)
    assert 100_000 < outcome.worlds < 200_000
    assert everything(outcome) == everything(run(worlds=10**9, width=0.005, threads=3))


def test_a_worker_that_dies_changes_nothing():
    expected, killed = everything(run(worlds=1_500_000)), []
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        workers = client.run(os.getpid)

        def kill_one(done):
            if not killed and done > 200_000:
                killed.append(done)
                os.kill(min(workers.values()), signal.SIGKILL)

        assert everything(run(worlds=1_500_000, dask=cluster.scheduler_address, progress=kill_one)) == expected
        assert killed[0] < 1_500_000
        assert min(workers.values()) not in client.run(os.getpid).values()
        assert everything(run(dask=client)) == everything(run())


def test_dask_local_from_the_command_line(cli):
    assert cli(*COMMAND, "--dask", "local", "--threads", 2).out == cli(*COMMAND).out != ""


def test_an_unreachable_scheduler(cli, monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 1)
    with socket.socket() as ours:  # bound, so nothing else can answer there, but not listening
        ours.bind(("127.0.0.1", 0))
        refused = cli(*COMMAND, "--dask", f"tcp://127.0.0.1:{ours.getsockname()[1]}")
    assert (refused.code, "cannot reach a Dask scheduler at 'tcp://127.0.0.1" in refused.err) == (2, True)


def test_a_missing_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert '".[dask]"' in cli(*COMMAND, "--dask", "local").err


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_progress_and_ctrl_c_reports_the_worlds_done():
    run(worlds=1)  # compile
    terminal, its_end = os.openpty()
    command = [sys.executable, "-m", "fastsupply", *COMMAND, "--worlds", str(10**12), "--format", "json"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=its_end, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        os.close(its_end)
        shown = b""
        while b" of 1,000,000,000,000 worlds" not in shown:
            shown += os.read(terminal, 1000)
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    os.close(terminal)
    assert (process.returncode, result["stopped"]) == (130, "interrupt")
    assert 0 < result["worlds"] < 10**12
    assert max(unit["probability"] for unit in result["units"]) == 1


def test_output_formats(cli):
    outcome = run(worlds=5000)
    arguments = [*COMMAND, "--worlds", 5000, "--seed", 7]
    result = json.loads(cli(*arguments, "--format", "json", "--unit", "4 pz").out)
    own = SCENARIO.units.side == "axis"
    for key in ("probability", "low", "high"):
        assert [unit[key] for unit in result["units"]] == getattr(outcome, key)[own].tolist()
    assert sum(row["probability"] for row in result["cut_off"]) == pytest.approx(1)
    assert result["influences"][0]["event"] == outcome.influences("4 Pz")[0].event
    rows = csv.DictReader(cli(*arguments, "--format", "csv", "--show", "hexes").out.splitlines())
    assert [float(row["probability"]) for row in rows] == outcome.hex_probability.ravel().tolist()


@pytest.mark.parametrize("name", ["game.toml", "game.npz"])
def test_events_are_saved_and_pickled(tmp_path, name):
    events = [event for events, _ in CASES.values() for event in events]
    scenario = BASE.replace(what_if=WhatIf(weather={"Mud": 1e-3, "dry": 2}, events=events))
    fs.save(scenario, tmp_path / name)
    assert fs.load(tmp_path / name) == scenario == pickle.loads(pickle.dumps(scenario)) != BASE


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("chance = 0.25", "chance = 25", "what_if.events #1: chance must be from 0 to 1, not 25"),
        ("chance = 0.25", "chance = nan", "chance must be from 0 to 1"),
        ("chance = 0.25", 'chance = "25%"', "chance must be a number"),
        ("rate = 0.02", "rate = -0.1", "#4: rate must be from 0 to 1"),
        ("mud = 0.4", "mud = -0.4", "weight of mud must be finite and not negative"),
        ("dry = 0.6, mud = 0.4", "dry = 0, mud = 0", "weights are all zero"),
        ("mud = 0.4", "mudd = 0.4", "did you mean 'mud'"),
        ('"3412" = 1, "3518" = 2', '"3412" = 0', "#3: to: the weights are all zero"),
        ('"3412" = 1', "34.12 = 1", "put quotes round"),
        ('"3412" = 1', '"35.18" = 1', "3518 is given twice"),
        ('unit = "8 Tank"', 'unit = "9 Tank"', "#1: unknown unit '9 Tank'; did you mean '8 Tank'"),
        ('"eliminate"', '"eliminated"', "unknown kind 'eliminated'; did you mean 'eliminate'"),
        ('unit = "8 Tank"', "", "eliminate needs 'unit'"),
        ("within = 3", 'hexes = "0101"', "move takes no 'hexes'"),
        ("within = 3", "", "needs either 'to', or 'within'"),
        ("0201..1532", "0225", "#4: there is no railway in those hexes"),
        ('kind = "', 'one_of = "all"\nkind = "', "add up to 2.55"),
        ('kind = "', 'together = "all"\nkind = "', "differ in chance"),
    ],
)
def test_bad_events_are_refused_by_name(cli, tmp_path, old, new, message):
    text = example_path("spearhead").read_text()
    assert old in text
    (tmp_path / "game.toml").write_text(text.replace(old, new))
    refused = cli("what-if", tmp_path / "game.toml", "--side", "axis")
    assert (refused.code, refused.out) == (2, "")
    assert "game.toml" in refused.err and message in refused.err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"worlds": 0}, "worlds must be"),
        ({"width": 0}, "width must be"),
        ({"watch": ["8 Tank"]}, "is soviet"),
        ({"sampler": lambda rng, count: np.zeros((count, 2), int)}, "sampler's positions must have shape"),
        ({"sampler": lambda rng, count: np.full((count, 46), 10**6)}, "is 1000000"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(fs.ScenarioError, match=message):
        run(**options)


def test_within_needs_a_centre():
    with pytest.raises(fs.ScenarioError, match="needs 'near'"):
        whatif.run(BASE.replace(what_if=WhatIf(events=[Event("arrive", unit="y", within=2)])), "axis")


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_is_seen_between_worlds_that_are_solved_one_by_one(threads, monkeypatch):
    """The Civil War's rivers keep its worlds out of blocks, as a circle does."""
    scenario, trace, traced, jobs = fs.example("civil-war"), job.trace_each, [], []
    whole = whatif.run(scenario, "union", worlds=600)
    monkeypatch.setattr(job, "_HEXES_A_CALL", 7 * scenario.map.grid.size)
    assert np.array_equal(whatif.run(scenario, "union", worlds=600).probability, whole.probability)
    count = job.Job.count
    monkeypatch.setattr(job.Job, "count", lambda self, *batch: jobs.append(self) or count(self, *batch))

    def interrupted(*arguments):
        traced.append(arguments[7] - arguments[6])
        if threading.current_thread() is threading.main_thread():
            raise KeyboardInterrupt
        if len(traced) == 1:
            os.kill(os.getpid(), signal.SIGINT)
        assert jobs[0].abandoned.wait(60)
        trace(*arguments)

    monkeypatch.setattr(job, "trace_each", interrupted)
    assert whatif.run(scenario, "union", threads=threads).stopped == "interrupt"
    assert 0 < sum(traced) <= 7 * threads
