"""Each test starts its own scheduler and worker on loopback, as processes that it can end."""

import json
import signal
import socket
import subprocess
import sys

import pytest

import fastsupply as fs
from fastsupply import whatif
from fastsupply.whatif import executors

SCENARIO = fs.example("spearhead")
COMMAND = ["what-if", "example:spearhead", "--side", "axis"]
WITHOUT_FASTSUPPLY = "import sys; sys.modules['fastsupply'] = None; "


class Cluster:
    def __init__(self, folder):
        self.file, self.processes = folder / "scheduler.json", {}

    def _start(self, kind, prelude, *options):
        code = f"{prelude}from distributed.cli.dask_{kind} import main; main()"
        options = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", *options)
        command = [sys.executable, "-c", code, "--scheduler-file", self.file, *options]
        self.processes[kind] = subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def start(self, scheduler="", worker=""):
        from distributed import Client

        self._start("scheduler", scheduler, "--port", "0")
        self._start("worker", worker, "--no-nanny", "--nthreads", "1")
        with Client(scheduler_file=str(self.file), timeout=60, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=60)
            return client.scheduler.address


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "PATIENCE_SECONDS", 3)
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 3)
    yield (cluster := Cluster(tmp_path))
    for process in cluster.processes.values():
        process.kill()
        process.wait()


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize(
    ("victim", "fate"), [("worker", "SIGKILL"), ("scheduler", "SIGKILL"), ("scheduler", "SIGSTOP")]
)
def test_a_lost_cluster_gives_the_counts_so_far(cluster, cli, monkeypatch, caplog, victim, fate):
    address, run = cluster.start(), whatif.run

    def end_it(_):
        cluster.processes[victim].send_signal(getattr(signal, fate))

    monkeypatch.setattr(whatif, "run", lambda *given, **options: run(*given, **options | {"progress": end_it}))
    ended = cli(*COMMAND, "--dask", address, "--worlds", 10**12, "--format", "json")
    result = json.loads(ended.out)
    assert (ended.code, result["stopped"], "Traceback" in ended.err) == (1, "cluster", False)
    assert f"{victim} was lost" in caplog.text and f"after {result['worlds']:,} of" in caplog.text
    expected = run(SCENARIO, "axis", worlds=result["worlds"]).probability[SCENARIO.units.side == "axis"]
    assert [unit["probability"] for unit in result["units"]] == expected.tolist()


def test_the_scheduler_does_not_need_the_package(cluster, cli):
    assert cli(*COMMAND, "--dask", cluster.start(scheduler=WITHOUT_FASTSUPPLY)).out == cli(*COMMAND).out != ""


def test_a_worker_without_the_package(cluster, cli):
    refused = cli(*COMMAND, "--dask", cluster.start(worker=WITHOUT_FASTSUPPLY))
    assert (refused.code, refused.out) == (2, "")
    assert "a Dask worker lacked a package" in refused.err and "fastsupply" in refused.err.split("package")[1]


def test_a_worker_with_another_version(cluster, cli):
    address = cluster.start(WITHOUT_FASTSUPPLY, "import fastsupply; fastsupply.__version__ = '0.0.7'; ")
    refused = cli(*COMMAND, "--dask", address)
    assert (refused.code, refused.out) == (2, "")
    assert f"a Dask worker has fastsupply 0.0.7, and this is {fs.__version__}" in refused.err


def test_a_local_cluster_takes_no_fixed_port_and_stays_on_loopback(monkeypatch):
    bound, bind = [], socket.socket.bind
    monkeypatch.setattr(socket.socket, "bind", lambda self, address: (bound.append(address), bind(self, address)))
    assert whatif.run(SCENARIO, "axis", worlds=100, dask="local", threads=1).worlds == 100
    assert set(bound) == {("127.0.0.1", 0)}
