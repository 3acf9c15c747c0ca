"""One run in a process group of its own, so that a hang or a crash is only a record."""

import json
import os
import pickle
import selectors
import signal
import subprocess
import sys
import tempfile
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from .machine import machine, versions
from .records import Record
from .suite import Run

UNTIMED_LIMIT = 600.0  # Making the problem may take this many seconds, and so may scoring.
_POLL_SECONDS = 0.2
_LOG_TAIL_BYTES = 300
# The group's leader waits on a pipe from the runner, which closes however the runner ends. A thread in the
# run's own process would not do: native code can keep the interpreter's lock for ever.
_GUARD = 'read _; rm -rf -- "$0"; kill -s KILL 0'


def execute(run: Run, stop: threading.Event | None = None) -> Record:
    """Carry out one run in a process of its own.

    Setting `stop` ends it early, and its record must be dropped.
    """
    with tempfile.TemporaryDirectory(prefix="consistency-bench-", ignore_cleanup_errors=True) as scratch:
        result = _in_process_group(run, Path(scratch), stop or threading.Event())
    return Record(
        key=run.key,
        suite=run.suite,
        group=run.group,
        instance=run.instance.name,
        method=run.method.name,
        seed=run.seed,
        time_limit=run.time_limit,
        parameters=dict(run.instance.parameters),
        finished=datetime.now(UTC).isoformat(timespec="seconds"),
        machine=machine(),
        versions=versions(),
        **result,
    )


def _in_process_group(run: Run, scratch: Path, stop: threading.Event) -> dict[str, Any]:
    (scratch / "run").write_bytes(pickle.dumps(run))
    environment = {
        "OPENBLAS_NUM_THREADS": "1",  # The `consistency` command sets this, so every method gets it.
        **os.environ,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "TMPDIR": str(scratch),
    }
    with (
        (scratch / "log").open("wb") as log,
        subprocess.Popen(["/bin/sh", "-c", _GUARD, scratch], stdin=subprocess.PIPE, process_group=0) as guard,
        subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", scratch / "run"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env=environment,
            process_group=guard.pid,
        ) as worker,
    ):
        try:
            result = _listen(worker.stdout, run, stop)
        finally:
            os.killpg(guard.pid, signal.SIGKILL)
        _, status, usage = os.wait4(worker.pid, 0)
        worker.returncode = code = os.waitstatus_to_exitcode(status)
    if result["status"] == "crashed":
        ending = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exit status {code}"
        last = (
            (scratch / "log")
            .read_bytes()[-_LOG_TAIL_BYTES:]
            .decode(errors="replace")
            .strip()
            .splitlines()[-1:]
        )
        result["detail"] = ": ".join([ending, *last])
    return result | {"peak_bytes": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)}


def _listen(replies: Any, run: Run, stop: threading.Event) -> dict[str, Any]:
    """Follow the worker's stages until it gives a status, falls silent for good, or runs out of time."""
    result: dict[str, Any] = {}
    stage, since, pending = "preparing", time.monotonic(), b""
    with selectors.DefaultSelector() as selector:
        selector.register(replies, selectors.EVENT_READ)
        while "status" not in result:
            allowed = run.time_limit + run.method.grace if stage == "running" else UNTIMED_LIMIT
            left = since + allowed - time.monotonic()
            if left <= 0 and stage == "running":
                return {"status": "timeout", "seconds": time.monotonic() - since}
            if left <= 0 or stop.is_set():
                return {"status": "error", "detail": f"it was stopped while {stage}"}
            if not selector.select(min(left, _POLL_SECONDS)):
                continue
            if not (chunk := os.read(replies.fileno(), 1 << 16)):
                return {"status": "crashed"}
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                result |= json.loads(line)
                stage, since = result.pop("stage", stage), time.monotonic()
    return result
