"""The process of one run. It reads the run from a file, and reports each stage as a line of JSON."""

import importlib
import json
import os
import pickle
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from consistency.core.errors import InputError

from .suite import Inapplicable, Run


def _stages(run: Run) -> Iterator[dict[str, Any]]:
    method = run.method
    try:
        for name in method.imports:
            importlib.import_module(name)
    except ImportError as error:
        yield {"status": "skipped", "detail": f"{error}. Install it and run the suite again."}
        return
    problem = run.instance.make(run.seed, **run.instance.parameters)
    if method.prepare:
        problem = method.prepare(problem)
    yield {"stage": "running"}
    start = time.perf_counter()
    outcome = method.run(problem, run.time_limit)
    yield {"stage": "scoring", "seconds": time.perf_counter() - start}
    yield {
        "status": "ok",
        "verdict": None if outcome.verdict is None else str(outcome.verdict),
        "lower": None if outcome.lower is None else int(outcome.lower),
        "upper": None if outcome.upper is None else int(outcome.upper),
        "detail": str(outcome.detail),
        "numbers": {**outcome.numbers, **(outcome.score() if outcome.score else {})},
    }


def main(path: str) -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a solver prints must not enter the replies.

    def send(message: dict[str, Any]) -> None:
        print(json.dumps(message, default=lambda array: array.tolist()), file=replies, flush=True)

    try:
        for message in _stages(pickle.loads(Path(path).read_bytes())):
            send(message)
    except Inapplicable as error:
        send({"status": "inapplicable", "detail": str(error)})
    except InputError as error:
        send({"status": "error", "detail": str(error)})
    except Exception as error:
        send({"status": "error", "detail": f"{type(error).__name__}: {error}"})


if __name__ == "__main__":
    main(sys.argv[1])
