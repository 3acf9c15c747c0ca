"""What the records say: whose answers clash, and how the times compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median

from .records import Record
from .suite import Group, Method, Outcome

SLOW = 1.0  # On an instance that takes fewer seconds, a ratio says little.
_LEAST_SECONDS = 1e-6  # No time counts as less, so that every ratio is finite.


@dataclass(frozen=True)
class Ratio:
    """The medians, over the seeds that both ran, of a baseline's time and of the subject's."""

    instance: str
    theirs: float
    ours: float
    settled: bool  # The baseline answered in full on every seed.

    @property
    def value(self) -> float:
        return self.theirs / self.ours


def subject(group: Group) -> Method | None:
    """The method that the baselines are compared with."""
    return next((m for m in group.methods if not (m.baseline or m.referee or m.own_question)), None)


def charged(record: Record, baseline: bool) -> float | None:
    """The time that a run counts for. Every doubt is settled against the subject."""
    if not record.ran:
        return None
    if record.status == "ok" and record.seconds is not None and (baseline or record.settled):
        return max(min(record.seconds, record.time_limit) if baseline else record.seconds, _LEAST_SECONDS)
    return record.time_limit if record.status == "timeout" or not baseline else None


def baselines(group: Group) -> dict[str, list[str]]:
    """Each baseline, and then each family of them, with the methods that it stands for."""
    found = {method.name: [method.name] for method in group.methods if method.baseline}
    for method in group.methods:
        if method.baseline and method.family:
            found.setdefault(f"best {method.family}", []).append(method.name)
    return found


def ratios(group: Group, records: Sequence[Record], names: Sequence[str]) -> list[Ratio]:
    """For each instance, the subject against the quickest of the named baselines."""
    if not (ours := subject(group)):
        return []
    found = []
    by_run = {(r.instance, r.seed, r.method): r for r in records}
    for instance in group.instances:
        pairs = []
        for seed in group.seeds:
            own = by_run.get((instance.name, seed, ours.name))
            rivals = [by_run[key] for name in names if (key := (instance.name, seed, name)) in by_run]
            times = [(time, rival.settled) for rival in rivals if (time := charged(rival, True))]
            if own and times and len(rivals) == len(names) and (time := charged(own, False)):
                pairs.append((min(times)[0], time, min(times)[1]))
        if pairs:
            theirs, own_times, settled = zip(*pairs, strict=True)
            found.append(Ratio(instance.name, median(theirs), median(own_times), all(settled)))
    return found


def clash(first: Record | Outcome, second: Record | Outcome) -> bool:
    """Whether two answers cannot both be true."""
    a, b = ({*(answer.verdict or "unknown").split(" or ")} - {"unknown"} for answer in (first, second))
    return bool(a and b and not a & b) or any(
        low.lower is not None and high.upper is not None and low.lower > high.upper
        for low, high in ((first, second), (second, first))
    )


def answer_text(answer: Record | Outcome) -> str:
    if isinstance(answer, Record) and answer.status != "ok":
        return answer.status
    lower, upper = answer.lower, answer.upper
    if lower is None:
        return (answer.verdict or "done") if upper is None else f"≤ {upper}"
    return f"≥ {lower}" if upper is None else str(lower) if lower == upper else f"{lower} to {upper}"


def disagreements(group: Group, records: Sequence[Record]) -> Iterator[str]:
    compared = {method.name for method in group.methods if not method.own_question}
    answers: dict[tuple[str, int], list[Record]] = {}
    for record in records:
        if record.status == "ok" and record.method in compared:
            answers.setdefault((record.instance, record.seed), []).append(record)
    known = {instance.name: instance.expected for instance in group.instances}
    for (name, seed), given in answers.items():
        claims: list[tuple[str, Record | Outcome]] = [(f"{r.method} says", r) for r in given]
        if expected := known[name]:
            claims.append(("the known answer is", expected))
        for (who, first), (other, second) in combinations(claims, 2):
            if clash(first, second):
                place = f"{group.name}/{name}, seed {seed}"
                yield f"{place}: {who} {answer_text(first)}, but {other} {answer_text(second)}"
