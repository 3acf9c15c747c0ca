"""Other people's tools, each called as its own manual says. None needs to be installed."""

import contextlib
import io
import re
import runpy
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

from ..generators import Problem
from ..suite import Inapplicable, Outcome
from .boolean import Bits, bits
from .linear import Points


def minds_file(problem: Problem) -> Path:
    X, y, _ = bits("term-dnf", problem, sized=False)
    if y.all() or not y.any():
        raise Inapplicable("it needs both labels")
    path = Path(tempfile.mkdtemp(), "table.csv")
    header = ",".join([*(f"x{j}" for j in range(X.shape[1])), "label"])
    np.savetxt(path, np.column_stack([X, y]), "%d", ",", header=header, comments="")
    return path


def minds(approach: str, path: Path, limit: float) -> Outcome:
    """Run MinDS in this process, so that its imports are not timed, like those of other methods."""
    script = str(Path(sysconfig.get_path("scripts"), "mds.py"))
    sys.argv = [script, "-a", approach, "-c", "1", "-B", "--no-ccheck", "-v", str(path)]
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(script, run_name="__main__")
    size = int(re.findall(r"cover size: (\d+)", printed.getvalue())[-1])
    return Outcome("consistent", size, size)


def espresso(problem: Bits, limit: float) -> Outcome:
    """Run Espresso with the positives as the on-set and the negatives as the off-set.

    Its cover is not proved to be smallest.
    """
    from pyeda.boolalg import espresso as tool
    from pyeda.boolalg.minimization import CONFIG

    X, y, _ = problem
    cover = [(tuple(row), (int(label),)) for row, label in zip((X + 1).tolist(), y, strict=True)]
    tool.set_config(**CONFIG)
    return Outcome("consistent", upper=len(tool.espresso(X.shape[1], 1, cover, tool.FTYPE | tool.RTYPE)))


def firthmodels(problem: Points, limit: float) -> Outcome:
    from firthmodels import detect_separation

    return Outcome("complete or quasi-complete" if detect_separation(*problem).separation else "overlap")


def pandas_script(problem: Problem, limit: float) -> Outcome:
    """Run a pandas script, timed like the whole command from the interpreter's start."""
    script = "import pandas, sys; pandas.read_csv(sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, problem.X], check=True)
    return Outcome()


def pandas_read(problem: Problem, limit: float) -> Outcome:
    import pandas as pd

    return Outcome(numbers={"rows": len(pd.read_csv(problem.X))})
