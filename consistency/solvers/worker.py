"""The solver calls themselves, for use in this process or as a child's script.

A child starts in 20 ms because this file imports nothing of the package, and no NumPy.
"""

import importlib
import os
import pickle
import signal
import sys
import tempfile
from array import array
from typing import Any

_SLICE = 50_000  # conflicts between looks at the parent


class Cadical:
    """Incremental CaDiCaL 1.9.5 with an LRAT trace, through python-sat's private module.

    Its public wrapper cannot trace LRAT, and takes over SIGINT while it solves.
    """

    def __init__(self, seed: int, trace: bool = True) -> None:
        self._api = api = importlib.import_module("pysolvers")
        self._solver = api.cadical195_new()
        self._file = tempfile.TemporaryFile() if trace else None  # noqa: SIM115
        api.cadical195_set(self._solver, "seed", seed % 2**30)
        if self._file:
            api.cadical195_set(self._solver, "lrat", 1)
            api.cadical195_set(self._solver, "binary", 0)
            self._trace = api.cadical195_tracepr(self._solver, self._file)

    def solve(self, clauses: bytes, conflicts: int) -> bytes | bool | None:
        """Add zero-terminated int32 clauses, and return a model, False, or None if conflicts ran out."""
        api, solver = self._api, self._solver
        for clause in _split(clauses):
            api.cadical195_add_cl(solver, clause)
        while conflicts > 0:
            api.cadical195_cbudget(solver, min(conflicts, _SLICE))
            status = api.cadical195_solve_lim(solver, [], 0)
            if status:
                return status > 0 and array("i", api.cadical195_model(solver) or ()).tobytes()
            conflicts -= _SLICE
            _leave_if_orphaned()
        return None

    def proof(self) -> tuple[bytes, bytes, bytes, bytes]:
        """The ids of all lemmas; then the ids, literals and hints of those that the empty clause needs.

        Deletions are ignored, since an incremental run brings deleted clauses back.
        """
        if self._file is None:
            raise ValueError("no proof was traced")
        self._api.flushpr(self._trace)
        self._file.seek(0)
        lines = [line for line in self._file if b"d" not in line]
        ids = [int(line[: line.index(b" ")]) for line in lines]
        needed: set[int] = set()
        kept: list[tuple[int, array[int], array[int]]] = []
        for lemma, line in zip(reversed(ids), reversed(lines), strict=True):
            if lemma in needed or not kept:
                end = line.index(b" 0 ") + 2
                literals = array("i", map(int, line[:end].split()))[1:]
                if kept or len(literals) == 1:
                    hints = list(map(int, line[end:].split()))
                    needed.update(hints)
                    kept.append((lemma, literals, array("i", hints)))
        kept.reverse()
        return (
            array("i", ids).tobytes(),
            array("i", [lemma for lemma, _, _ in kept]).tobytes(),
            b"".join(literals for _, literals, _ in kept),
            b"".join(hints for _, _, hints in kept),
        )

    def close(self) -> None:
        self._api.cadical195_del(self._solver, self._file)
        if self._file:
            self._file.close()


class OtherSat:
    """Any other solver of python-sat. Its "unsatisfiable" is proved again by CaDiCaL."""

    def __init__(self, name: str) -> None:
        self._name, self._clauses = name, b""

    def solve(self, clauses: bytes, conflicts: int) -> bytes | bool:
        self._clauses += clauses
        # A fresh solver each time, since some cannot solve twice.
        solver = importlib.import_module("pysat.solvers").Solver(name=self._name)
        with solver:
            solver.append_formula(_split(self._clauses))
            return bool(solver.solve()) and array("i", solver.get_model() or ()).tobytes()


class Exact:
    """Integer linear algebra in FLINT."""

    def echelon(self, rows: list[list[int]]) -> tuple[list[int], list[list[int]]]:
        """The pivot columns, and for each other column a null vector that uses only it and earlier pivots."""
        reduced, scale, rank = importlib.import_module("flint").fmpz_mat(rows).rref()
        width, scale = reduced.ncols(), int(scale)
        pivots: list[int] = []
        basis = []
        for j in range(width):
            if len(pivots) < rank and reduced[len(pivots), j]:
                pivots.append(j)
                continue
            vector = [0] * width
            vector[j] = scale
            for i, pivot in enumerate(pivots):
                vector[pivot] = -int(reduced[i, j])
            basis.append(vector)
        return pivots, basis


def _split(clauses: bytes) -> list[list[int]]:
    stream = array("i", clauses).tolist()
    found, start = [], 0
    while start < len(stream):
        end = stream.index(0, start)
        found.append(stream[start:end])
        start = end + 1
    return found


def _leave_if_orphaned() -> None:
    if __name__ == "__main__" and os.name == "posix" and os.getppid() != int(sys.argv[1]):
        os._exit(1)


def _die_with_parent(lifeline: int) -> None:
    """The parent never writes to this pipe. When it closes, SIGIO ends us even inside native code."""
    if sys.platform == "linux":
        import fcntl

        signal.signal(signal.SIGIO, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGIO])
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    _leave_if_orphaned()


def _serve() -> None:
    _die_with_parent(int(sys.argv[2]))
    receive, send = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a solver prints must not enter the replies
    sys.path[:], name, arguments = pickle.load(receive)
    service: Any = globals()[name](*arguments)
    while True:
        method, arguments = pickle.load(receive)
        try:
            reply = (True, getattr(service, method)(*arguments))
        except MemoryError:
            reply = (False, "the solver ran out of memory")
        except Exception as error:
            reply = (False, f"the solver failed: {error}")
        pickle.dump(reply, send)
        send.flush()


if __name__ == "__main__":
    _serve()
