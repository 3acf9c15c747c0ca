"""How often the risk exceeds ε, beside what each theorem promises."""

from collections.abc import Sequence
from pathlib import Path

from . import pac_plots, pac_trials
from .data import refuse
from .pac_trials import DELTA, EPSILON, Trials, conversion_rows, promised_rows
from .product import loaded
from .records import Record
from .suite import Group, Instance, Method, Suite

_SHARES = (0.1, 0.2, 0.3, 0.4, 0.55, 0.75, 1.0)  # These are shares of the n that the bound asks for.
_DELTAS = (0.99, 0.5, 0.2, DELTA, 0.01)
_IMPORTS = ("consistency.learning",)


def _sized(rows: Sequence[int], trials: int) -> list[Instance]:
    return [Instance(f"n={n}", Trials, {"rows": n, "trials": trials}) for n in rows]


def suite(full: bool, data: Path | None) -> Suite:
    refuse(data, "pac")
    times = 10 if full else 1

    def towards_the_bound(group: str, trials: int) -> list[Instance]:
        return _sized([round(share * promised_rows(group)) for share in _SHARES], trials * times)

    settings = {d: {"rows": conversion_rows(d), "delta": d, "trials": 400 * times} for d in _DELTAS}
    tests = [Instance(f"delta={delta}", Trials, parameters) for delta, parameters in settings.items()]
    experiments = [
        ("conjunctions", towards_the_bound("conjunctions", 400), "elimination", pac_trials.conjunctions),
        ("rectangles", towards_the_bound("rectangles", 400), "tightest-box", pac_trials.rectangles),
        ("term-dnf", towards_the_bound("term-dnf", 100), "proper", pac_trials.term_dnfs),
        ("conversion", tests, "survival", pac_trials.conversion),
        ("noise", _sized((10, 20, 40, 80, 160, 640), 50 * times), "fewest-errors", pac_trials.noisy_labels),
        ("picture", _sized([80], 1), "tightest-box", pac_trials.one_rectangle),
    ]
    groups = [
        Group(
            name, instances, [Method(method, run, _IMPORTS, loaded, own_question=True)], time_limit=60 * times
        )
        for name, instances, method, run in experiments
    ]
    description = f"Many trials of each PAC learner at ε = {EPSILON} and δ = {DELTA}. Every risk is exact."
    return Suite("pac", description, groups, pac_plots.PLOTS, _findings)


def _findings(records: Sequence[Record]) -> list[str]:
    sentences = []
    for group, title in pac_plots.TITLES.items():
        n = promised_rows(group)
        tallies = [
            f"{record.numbers['failures']:,} of {record.numbers['trials']:,} trials at n = {rows:,}"
            + (" (the bound's n)" if rows == n else "")
            for record in pac_plots.measured(records, group)
            if (rows := record.parameters["rows"]) in (round(n / 10), n)
        ]
        if tallies:
            sentences.append(f"{title}: the risk exceeded ε in {', and '.join(tallies)}.")
    if noisy := pac_plots.measured(records, "noise"):
        parts = ", ".join(f"{r.numbers['estimation']:.3f} at n = {r.parameters['rows']}" for r in noisy)
        sentences.append(
            f"With noise, approximation error is {noisy[0].numbers['approximation']:.3f} at every n. "
            f"Mean estimation error is {parts}."
        )
    if gaps := sum(record.numbers["gaps"] for record in noisy):
        sentences.append(f"In {gaps:,} noisy trials the rule was not proved to have the fewest errors.")
    return sentences
