"""Methods that misbehave on purpose. A run's process imports them by name, so they need a module."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from consistency_benchmarks.runner import complete
from consistency_benchmarks.suite import Group, Inapplicable, Instance, Method, Outcome, Suite


def make(seed, folder="", pause=0):
    time.sleep(pause)
    return seed, Path(folder)


def answer(problem, limit):
    print("noise on standard output")
    return Outcome("consistent", numbers={"seed": np.int64(problem[0])}, score=lambda: {"later": np.ones(2)})


def hang(problem, limit):
    child = subprocess.Popen(["sleep", "60"])
    (problem[1] / "pids.part").write_text(f"{os.getpid()} {child.pid}")
    (problem[1] / "pids.part").rename(problem[1] / "pids")
    sum(range(10**11))  # keeps the interpreter's lock, as a native solver does


def hang_once(problem, limit):
    seed, folder = problem
    with (folder / "calls").open("a") as calls:
        print(seed, file=calls)
    if seed == 2 and not (folder / "pids").exists():
        hang(problem, limit)
    return answer(problem, limit)


def crash(problem, limit):
    print("last words", file=sys.stderr, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def fail(problem, limit):
    raise ValueError("no good")


def decline(problem, limit):
    raise Inapplicable("not for me")


def runs(*methods, seeds=(0,), limit=30, **parameters):
    methods = [m if isinstance(m, Method) else Method(m.__name__, m) for m in methods]
    return list(
        Suite("toy", "", [Group("g", [Instance("i", make, parameters)], methods, seeds, limit)]).runs()
    )


def four_runs(folder):
    return complete(runs(hang_once, seeds=range(4), folder=folder), Path(folder))
