"""Time limits, interrupts and crashes, on a question far too hard to finish."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from oracles import graph_sample

import consistency

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(scope="module")
def hard():
    rng = random.Random(0)
    return graph_sample(130, [edge for edge in combinations(range(130), 2) if rng.random() < 0.5])


@pytest.fixture
def start(hard, tmp_path):
    np.savetxt(tmp_path / "hard.csv", np.column_stack(hard), fmt="%d", delimiter=",")
    started = []

    def launch(*arguments):
        command = [sys.executable, "-m", "consistency", *arguments, "hard.csv", "--json"]
        started.append(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


def state(pid):
    try:
        status, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return "Z", 0
    return status, int(parent)


def solvers_of(parent):
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [pid for pid in pids if state(pid) in (("R", parent), ("S", parent))]


def eventually(probe):
    for _ in range(1200):
        if found := probe():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


def test_the_time_limit_ends_in_unknown(start, tmp_path):
    process = start("check", "--class", "15-term-dnf", "--time-limit", "1", "--certificate", "c.json")
    answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["verdict"], answer["hypothesis"]) == (3, "unknown", None)
    assert not (tmp_path / "c.json").exists()


@linux
def test_an_interrupt_keeps_the_verified_bounds(start, tmp_path):
    process = start("minimize", "--class", "term-dnf", "--time-limit", "0", "--certificate", "c.json")
    eventually(lambda: solvers_of(process.pid))
    process.send_signal(signal.SIGINT)
    answer = json.loads(process.communicate()[0])
    claim = consistency.verify(tmp_path / "c.json", tmp_path / "hard.csv")
    assert (process.returncode, answer["optimal"]) == (130, False)
    assert (claim.lower, claim.upper) == (answer["lower"], answer["upper"])
    assert claim.lower > 5


@linux
def test_no_solver_outlives_a_killed_parent(start):
    process = start("check", "--class", "15-term-dnf", "--time-limit", "0")
    children = eventually(lambda: solvers_of(process.pid))
    process.kill()
    assert eventually(lambda: all(state(pid)[0] == "Z" for pid in children))


@linux
def test_a_crashed_solver_gives_unknown_with_the_reason(start):
    process = start("check", "--class", "15-term-dnf", "--time-limit", "0")

    def crash():
        for pid in solvers_of(process.pid):
            os.kill(pid, signal.SIGKILL)
        return process.poll() is not None

    eventually(crash)
    answer = json.loads(process.communicate()[0])
    assert (process.returncode, answer["verdict"]) == (3, "unknown")
    assert "crashed" in answer["reason"]


def test_threads_and_signal_handlers(hard):
    before = signal.getsignal(signal.SIGINT), threading.current_thread()
    questions = [("example:tic-tac-toe", None, "8-term-dnf"), ("example:xor", None, "halfspace")] * 2
    with ThreadPoolExecutor(4) as threads:
        verdicts = [answer.verdict for answer in threads.map(lambda q: consistency.check(*q), questions)]
    assert verdicts == ["consistent", "inconsistent"] * 2
    answer = consistency.minimize(*hard, "term-dnf", time_limit=1)
    assert not answer.optimal
    assert consistency.verify(answer.certificate, *hard).lower == answer.lower
    assert (signal.getsignal(signal.SIGINT), threading.current_thread()) == before
