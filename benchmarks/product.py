"""This package's own answers. Each time includes the verification."""

import importlib
import json
import pkgutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import consistency

from .generators import Problem, Split
from .misleading import Planted
from .suite import Inapplicable, Numbers, Outcome, separated_numbers

T = TypeVar("T")


def loaded(problem: T) -> T:
    """Load the parts of the package, whose import on first use would otherwise be timed."""
    for package in ("consistency.questions", "consistency.families"):
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            if not module.name.endswith(".kernel"):
                importlib.import_module(module.name)
    consistency.as_sample([[0], [1]], [0, 1])  # this loads the readers of data in memory
    return problem


def with_kernels(problem: Problem) -> Problem:
    """Load the package, and the compiled kernels too if the class is one of rules."""
    from consistency.families import FAMILIES

    return with_all_kernels(problem) if FAMILIES[problem.concept_class].intercept is None else loaded(problem)


def with_all_kernels(problem: T) -> T:
    from consistency.core.budget import Budget
    from consistency.core.kernels import Loader

    for module in pkgutil.walk_packages(consistency.__path__, "consistency."):
        if module.name.endswith(".kernel"):
            Loader.of(module.name).module(Budget())
    return loaded(problem)


def _options(problem: Problem, limit: float) -> dict[str, Any]:
    return {"time_limit": limit, "seed": problem.seed}


def _scores(problem: Problem, hypothesis: Any) -> Numbers:
    numbers: dict[str, float] = {"input_bytes": problem.X.nbytes} if isinstance(problem.X, np.ndarray) else {}
    if problem.held_out and hypothesis:
        X, y = problem.held_out
        numbers["error"] = float(np.mean(hypothesis.predict(X) != y))
    return numbers


def check(problem: Problem, limit: float) -> Outcome:
    answer = consistency.check(problem.X, problem.y, problem.concept_class, **_options(problem, limit))
    score = partial(_scores, problem, answer.hypothesis)
    return Outcome(answer.verdict, detail=answer.reason or "", score=score)


def minimize(problem: Problem, limit: float) -> Outcome:
    answer = consistency.minimize(problem.X, problem.y, problem.family, **_options(problem, limit))
    return Outcome(answer.verdict, answer.lower, answer.upper, detail=answer.reason or "")


def repair(problem: Problem, limit: float) -> Outcome:
    answer = consistency.repair(problem.X, problem.y, problem.concept_class, **_options(problem, limit))
    upper = None if answer.upper is None else int(answer.upper)  # a suite's rows have no weights
    return Outcome(None, int(answer.lower), upper, detail=answer.reason or "")


def audit(split: Split, limit: float) -> Outcome:
    answer = consistency.audit(split.train, time_limit=limit, seed=split.seed)
    return Outcome(detail=answer.finding, score=partial(_audit_scores, answer, split))


def _audit_scores(answer: "consistency.Audit", split: Split) -> Numbers:
    from consistency.core.budget import Budget
    from consistency.core.expressions import parse
    from consistency.tables.meaning.derived import with_derived

    if (best := answer.recommended) is None:
        return {}
    test = with_derived(split.test, {name: parse(text) for name, text in answer.derived.items()}, Budget())
    names = [column.name for column in test.columns]
    cells = test.only_columns([names.index(column.name) for column in best.hypothesis.columns])
    truth = test.y == (best.hypothesis.labels == test.labels)
    return {"error": float(np.mean(best.hypothesis.rule.accepts(cells) != truth)), "tests": best.tests}


def planted_audit(planted: Planted, limit: float) -> Outcome:
    answer = consistency.audit(planted.X, planted.y, time_limit=limit, seed=planted.seed)
    named, true = set(answer.leaks), set(planted.leaks)
    numbers = {"false_leaks": len(named - true), **planted.flipped_among(answer.suspect_rows or [])}
    numbers |= {"leaks_named": len(named & true) / len(true)} if true else {}
    numbers |= {"held_out": answer.recommended.holdout_error} if answer.recommended else {}
    return Outcome(numbers=numbers, detail=answer.finding + " with a pocket" * bool(answer.pocket))


def separation(problem: Problem, limit: float) -> Outcome:
    answer = consistency.separation(problem.X, problem.y, **_options(problem, limit))
    return Outcome(
        answer.separation, numbers=separated_numbers(answer.separated_rows), detail=answer.reason or ""
    )


def improper(problem: Problem, limit: float) -> Outcome:
    """Learn a k-term DNF as a k-CNF. The verdict says whether that k-CNF fits the sample."""
    if not problem.concept_class.endswith("-term-dnf"):
        raise Inapplicable("the improper learner takes only k-term DNF")
    try:
        hypothesis = consistency.learning.eliminate(problem.X, problem.y, f"{problem.k}-cnf")
    except consistency.InputError as refusal:
        raise Inapplicable(str(refusal)) from None
    verdict = "consistent" if hypothesis.fits else "inconsistent"
    return Outcome(verdict, score=partial(_scores, problem, hypothesis))


def whole_command(problem: Problem, limit: float) -> Outcome:
    """`consistency check` on a file, from the interpreter's start to its exit."""
    words = ["check", problem.X, "--class", problem.concept_class, "--json", "--time-limit", str(limit)]
    done = subprocess.run([sys.executable, "-m", "consistency", *words], capture_output=True, text=True)
    if done.returncode not in (0, 1, 3):
        raise RuntimeError(f"exit status {done.returncode}: {done.stderr.strip()[-300:]}")
    size = Path(problem.X).stat().st_size
    return Outcome(json.loads(done.stdout)["verdict"], numbers={"input_bytes": size})
