"""The solver calls themselves, for use in this process or as a child's script.

A child starts in 20 ms because this file imports no NumPy, and nothing of the package until it is used.
"""

import importlib
import os
import pickle
import shutil
import signal
import sys
import tempfile
from array import array

_SLICE_CONFLICTS = 50_000  # between checks on the proof's size and on the parent
_SEEDS = 2**30  # CaDiCaL's options are C ints


class Cadical:
    """Incremental CaDiCaL with an LRAT trace, in a temporary file of at most `room` bytes."""

    def __init__(self, seed: int, room: int) -> None:
        from consistency.solvers import private  # a child learns its path only after it has started

        self._api = api = private.cadical()
        self._room = room
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
        except OSError as error:
            raise _failure(f"the proof's temporary file cannot be made: {error.strerror}") from None
        self._solver = api.new()
        for option, value in (("seed", seed % _SEEDS), ("lrat", 1), ("binary", 0)):
            api.set(self._solver, option, value)
        self._trace = api.tracepr(self._solver, self._file)

    def solve(self, clauses: bytes, conflicts: int) -> bytes | bool | None:
        """Add zero-terminated int32 clauses, and return a model, False, or None if conflicts ran out."""
        api, solver = self._api, self._solver
        for clause in _split(clauses):
            api.add_cl(solver, clause)
        while conflicts > 0:
            api.cbudget(solver, min(conflicts, _SLICE_CONFLICTS))
            status = api.solve_lim(solver, [], 0)
            if status > 0:
                return array("i", api.model(solver) or ()).tobytes()
            self._check_room()
            if status:
                return False
            conflicts -= _SLICE_CONFLICTS
            _leave_if_orphaned()
        return None

    def _check_room(self) -> None:
        """Fail if the proof is too large, or if the disk is full: CaDiCaL does not report a failed write."""
        if os.fstat(self._file.fileno()).st_size > self._room:
            raise _failure(f"the SAT proof passed {self._room:,} bytes, the most that a certificate can hold")
        if not shutil.disk_usage(tempfile.gettempdir()).free:
            raise _failure(f"the disk that holds {tempfile.gettempdir()} is full, so no proof can be kept")

    def proof(self) -> tuple[bytes, bytes, bytes, bytes]:
        """The ids of all lemmas; then the ids, literals and hints of those that the empty clause needs.

        Deletions are ignored, since an incremental run brings deleted clauses back.
        """
        self._api.flush(self._trace)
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
        self._api.delete(self._solver, self._file)
        self._file.close()


def _failure(reason: str) -> Exception:
    from consistency.core.errors import SolverFailure

    return SolverFailure(reason)


class OtherSat:
    """Any other solver of python-sat. Its "unsatisfiable" is proved again by CaDiCaL."""

    def __init__(self, name: str) -> None:
        self._name, self._clauses = name, b""

    def solve(self, clauses: bytes, conflicts: int) -> bytes | bool:
        """Start a new solver for each call, since some of them cannot solve twice."""
        self._clauses += clauses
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
    from consistency.core.errors import SolverFailure

    service = None
    while True:
        method, inputs = pickle.load(receive)
        try:
            service = service or globals()[name](*arguments)
            reply = (True, getattr(service, method)(*inputs))
        except SolverFailure as failure:
            reply = (False, str(failure))
        except MemoryError:
            reply = (False, "the solver ran out of memory")
        except Exception as error:
            reply = (False, f"the solver failed: {error}")
        pickle.dump(reply, send)
        send.flush()


if __name__ == "__main__":
    _serve()
