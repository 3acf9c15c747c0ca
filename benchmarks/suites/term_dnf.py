"""k-term DNF beside the plain CNF, and 3-CNF beside a loop over the column triples."""

from pathlib import Path

from .. import methods, plots
from ..data import SIZE, questions, selected
from ..generators import planted_cnf, planted_dnf
from ..suite import FITS, Group, Instance, Suite


def _planted(terms: int, rows: int, columns: int, flips: int = 0) -> Instance:
    name = f"{terms}-term {rows}x{columns}" + (f" {flips} flipped" if flips else "")
    parameters = {"rows": rows, "columns": columns, "terms": terms, "width": 5, "flips": flips}
    return Instance(name, planted_dnf, parameters, None if flips else FITS)


def suite(full: bool, data: Path | None) -> Suite:
    seeds, rivals = (0, 1, 2) if full else (0,), [methods.CHECK, methods.PLAIN_CNF]
    planted = [_planted(5, 5000, 100), _planted(8, 5000, 40), *(_planted(3, 20_000, 50, n) for n in (0, 3))]
    shape = {"rows": 10_000, "columns": 100}
    narrow = [
        Instance("10000x100", planted_cnf, shape, FITS),
        Instance("10000x100 3 flipped", planted_cnf, shape | {"flips": 3}),
    ]
    groups = [
        Group("planted", planted, rivals, seeds, 25),
        Group("3-cnf", narrow, [methods.CHECK, methods.NUMPY_LOOP], seeds, 60),
    ]
    if data:
        tables = [
            listed.table(f"{listed.known[0]}-term-dnf", FITS) if listed.known else listed.table("3-term-dnf")
            for listed in selected(questions(data, "kamath.tsv", SIZE), full)
        ]
        groups.append(Group("tables", tables, rivals, time_limit=25 if full else 10))
    description = "Does a DNF of k terms fit, and does a 3-CNF? Our times include the verification."
    return Suite("term-dnf", description, groups, [plots.TIMES])
