"""Brute force straight from the definitions. It shares no code with the package."""

import re
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import combinations
from operator import and_, or_, xor

import numpy as np

from consistency.verifier.classes import CLASSES

FAMILIES = sorted({family.replace("-w-", f"-{w}-") for family in CLASSES.families for w in (1, 2)})
SPECS = [*CLASSES.plain, *(f"{k}-{family}" for family in FAMILIES for k in (0, 1, 2, 3))]
DOMAINS = {"bit": [0, 1], "number": [-1, 0, 0.5, 2, 3], "pair": [2, 7], "word": ["ant", "bee", "cat", "doe"]}


@dataclass
class Table:
    rows: list
    y: list

    @property
    def columns(self):
        return list(zip(*self.rows, strict=True))

    @property
    def target(self):
        return mask(self.y)


def random_table(rng, spec="", rows=(1, 8), columns=(1, 3)):
    kinds = {"box": ["bit", "number"], "parity": ["bit", "pair"]}.get(spec, list(DOMAINS))
    domains = []
    for _ in range(rng.randint(*columns)):
        domain = DOMAINS[rng.choice(kinds)]
        domains.append(domain + [None] * (spec not in ("box", "parity") and rng.random() < 0.3))
    cells = [[rng.choice(domain) for domain in domains] for _ in range(rng.randint(*rows))]
    for j, domain in enumerate(domains):
        if all(row[j] is None for row in cells):
            cells[0][j] = domain[0]
    if rng.random() < 0.7:  # most tables have no contradiction, which would settle every class at once
        labels = {tuple(row): rng.randint(0, 1) for row in cells}
        return Table(cells, [labels[tuple(row)] for row in cells])
    return Table(cells, [rng.randint(0, 1) for _ in cells])


def mask(flags):
    return sum(1 << i for i, flag in enumerate(flags) if flag)


def literals(table, monotone):
    found = set()
    for column in table.columns:
        values = {value for value in column if value is not None}
        tests = []
        if any(isinstance(value, str) for value in values):
            found |= {mask(cell == value for cell in column) for value in values}
        elif values <= {0, 1} and monotone:
            found.add(mask(cell == 1 for cell in column))
        else:
            cuts = [*values, min(values) - 1, max(values) + 1]
            found |= {mask(cell is not None and cell >= cut for cell in column) for cut in cuts}
            tests += [mask(cell is not None and cell <= cut for cell in column) for cut in cuts]
        if not monotone:
            found |= {*tests, mask(cell is None for cell in column)}
    everything = (1 << len(table.rows)) - 1
    return found if monotone else found | {everything ^ bits for bits in found}


def closure(atoms, join, unit, most=99):
    found = {unit}
    for _ in range(most):
        larger = found | {join(a, b) for a in found for b in atoms}
        if larger == found:
            break
        found = larger
    return found


def with_tests(table, atoms, k, negated):
    """The DNFs of at most k tests in all. Any set of one column's words is one test."""
    everything, tests = (1 << len(table.rows)) - 1, set(atoms)
    for column in table.columns:
        if any(isinstance(value, str) for value in column):
            tests |= closure({mask(cell == value for cell in column) for value in column}, or_, 0)
    terms, rules = [closure(tests, and_, everything, width) for width in range(k + 1)], [{0, everything}]
    for size in range(1, k + 1):
        rules.append(
            {a | b for width in range(1, size + 1) for a in terms[width] for b in rules[size - width]}
        )
    return {everything ^ bits for bits in rules[k]} if negated else rules[k]


def labellings(table, spec):
    """Every way in which a member of a class of literals can label the rows."""
    everything = (1 << len(table.rows)) - 1
    atoms = literals(table, spec.startswith("monotone"))
    if spec.endswith("conjunction") or spec == "box":
        return closure(atoms, and_, everything)
    if spec.endswith("disjunction"):
        return closure(atoms, or_, 0)
    if spec == "parity":
        return closure(
            [everything, *(mask(c == column[0] for c in column) for column in table.columns)], xor, 0
        )
    k, family = int(spec.split("-")[0]), spec.split("-", 1)[1]
    if family.startswith("test-"):
        return with_tests(table, atoms, k, negated=family == "test-cnf")
    if family == "columns":
        chosen = combinations(range(len(table.columns)), min(k, len(table.columns)))
        views = ([tuple(row[j] for j in columns) for row in table.rows] for columns in chosen)
        groups = ({mask(seen == own for seen in view) for own in view} for view in views)
        return set().union(*(closure(own, or_, 0) for own in groups))
    if family == "decision-list":
        steps = [(term, label) for term in closure(atoms, and_, everything, k) for label in (0, everything)]
        return closure(steps, lambda rest, step: step[0] & step[1] | rest & ~step[0], 0)
    if family == "step-list":
        steps = [(term, label) for term in closure(atoms, and_, everything) for label in (0, everything)]
        lists = {0, everything}
        for _ in range(k):
            lists |= {term & label | rest & ~term for rest in lists for term, label in steps}
        return lists
    inner, outer = (k, 99) if family in ("dnf", "cnf") else (99, k)
    inner = int(family.split("-")[1]) if family.count("-") == 2 else inner
    if family.endswith("dnf"):
        return closure(closure(atoms, and_, everything, inner), or_, 0, outer)
    return closure(closure(atoms, or_, 0, inner), and_, everything, outer)


def feasible(constraints):
    """Whether some v has a·v ≥ b for every (a…, b), by Fourier–Motzkin elimination."""
    rows = {tuple(map(Fraction, row)) for row in constraints}
    while rows and len(next(iter(rows))) > 1:
        width = len(next(iter(rows))) - 1
        j = min(range(width), key=lambda j: sum(r[j] > 0 for r in rows) * sum(r[j] < 0 for r in rows))
        up, down = [r for r in rows if r[j] > 0], [r for r in rows if r[j] < 0]
        mixed = [[a / p[j] - b / n[j] for a, b in zip(p, n, strict=True)] for p in up for n in down]
        kept = [[*r[:j], *r[j + 1 :]] for r in [*(r for r in rows if not r[j]), *mixed]]
        rows = {tuple(value / (max(map(abs, r)) or 1) for value in r) for r in kept}
    return all(row[0] <= 0 for row in rows)


def signed_vectors(table, affine):
    features = [[1] * len(table.rows)] * affine
    for column in table.columns:
        words = sorted({value for value in column if isinstance(value, str)})
        features += [[int(cell == word) for cell in column] for word in words] or [[c or 0 for c in column]]
        features += [[int(cell is None) for cell in column]] * (None in column)
    return [[Fraction(f[i]) * (2 * label - 1) for f in features] for i, label in enumerate(table.y)]


def fits(table, spec, rows=None):
    rows = range(len(table.rows)) if rows is None else rows
    if spec.endswith("halfspace"):
        vectors = signed_vectors(table, spec == "halfspace")
        return feasible([[*vectors[row], 1] for row in rows])
    chosen = reduce(or_, (1 << row for row in rows), 0)
    return any(not (bits ^ table.target) & chosen for bits in labellings(table, spec))


def fewest_errors(table, spec, weights=None):
    rows = range(len(table.rows))
    weights = weights or [1] * len(rows)
    if not spec.endswith("halfspace"):
        wrong = (bits ^ table.target for bits in labellings(table, spec))
        return min(sum(weights[row] for row in rows if bits >> row & 1) for bits in wrong)
    subsets = (kept for size in range(len(rows) + 1) for kept in combinations(rows, size))
    by_weight = sorted((sum(weights) - sum(weights[row] for row in kept), kept) for kept in subsets)
    return next(errors for errors, kept in by_weight if fits(table, spec, kept))


def read_aloud(text, row):
    """Apply a printed rule to a row whose columns are c1, c2, …, as a person would."""

    def cell(name):
        return row[int(name[1:]) - 1]

    def is_among(name, values, negated):
        return cell(name) is not None and (str(cell(name)) in values) != negated

    def compare(name, sign, number):
        if cell(name) is None:
            return False
        difference = Fraction(str(cell(name))) - Fraction(number)
        return {"≤": difference <= 0, "<": difference < 0, "≥": difference >= 0, ">": difference > 0}[sign]

    number, text = r"(-?[\d.]+(?:e[-+]?\d+)?)", " ".join(text.split())
    linear = re.fullmatch(rf"((?:[^A-Z≤≥]*[-+*\[(][^A-Z≤≥]*)|0) ([<>]) {number}", text)
    flip = {"≤": "≥", "<": ">"}
    steps = [
        (
            rf"{number} ([≤<]) (c\d+) ([≤<]) {number}",
            lambda m: compare(m[3], flip[m[2]], m[1]) and compare(*m.groups()[2:]),
        ),
        (rf"(c\d+) ([≤<≥>]) {number}", lambda m: compare(*m.groups())),
        (r"(c\d+) is (not )?missing", lambda m: (cell(m[1]) is None) != bool(m[2])),
        (r"(c\d+) (not )?in \{(.*?)\}", lambda m: is_among(m[1], m[3].split(", "), bool(m[2]))),
        (rf"(c\d+) = {number}", lambda m: compare(m[1], "≤", m[2]) and compare(m[1], "≥", m[2])),
        (r"(c\d+) ([=≠]) (\w+)", lambda m: is_among(m[1], [m[3]], m[2] == "≠")),
    ]
    text = linear[1] if linear else text
    for pattern, value in steps:
        text = re.sub(pattern, lambda m, value=value: str(value(m)), text)
    if linear:
        text = (
            re.sub(r"(?<![\w.])\d[\d.]*(e[-+]?\d+)?", r'F("\g<0>")', text).replace("[", "(").replace("]", ")")
        )
        text = re.sub(r"c\d+", lambda m: f'F("{cell(m[0]) or 0}")', text)
        return eval(f'{text} {linear[2]} F("{linear[3]}")', {"F": Fraction})
    text = re.sub(r"IF (.*?) THEN (\w+)", r"\2 if \1", text).replace("XOR", "^")
    for word in ("AND", "OR", "NOT", "ELSE"):
        text = text.replace(word, word.lower())
    return bool(eval(text.replace("TRUE", "True").replace("FALSE", "False")))


def finish(steps):
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value


def planted_dnf(seed, rows, columns, terms, width):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 2, (rows, columns)), np.zeros(rows, bool)
    for _ in range(terms):
        y |= (X[:, rng.choice(columns, width, replace=False)] == rng.integers(0, 2, width)).all(axis=1)
    return X, y


def graph_sample(vertices, edges):
    X = np.ones((vertices + len(edges), vertices), int)
    for row, zeros in enumerate([*([v] for v in range(vertices)), *edges]):
        X[row, list(zeros)] = 0
    return X, np.arange(len(X)) < vertices
