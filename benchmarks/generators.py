"""Problems, made from a seed or read from a file."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from consistency.core.arrays import Array, Bools, blocks
from consistency.core.errors import InputError, unknown_name

if TYPE_CHECKING:
    from consistency.core.sample import Sample

HELD_OUT = 10_000
_MISSING_SHARE = 0.05
_TRUTH_TABLE_COLUMNS = 20
_EFFECT_SPREAD = 1.5  # the spread of the levels' effects on the log odds
_TRAINING_SHARE = 0.7
_THRESHOLD = 0.5  # A planted halfspace has this one, so that it does not pass through the origin.


@dataclass(frozen=True)
class Problem:
    """One benchmark question.

    `X` is an array with labels `y`, or a sample or a path that has its own labels.
    """

    X: Any
    y: Bools | None
    concept_class: str
    seed: int
    held_out: tuple[Array, Bools] | None = None
    graph: Any = None  # Only a referee may use this. The learners get the sample.

    @property
    def family(self) -> str:
        return self.concept_class.lstrip("0123456789-")

    @property
    def k(self) -> int:
        return int(self.concept_class.partition("-")[0])

    def sample(self) -> "Sample":
        from consistency.tables import as_sample

        return as_sample(self.X, self.y)


@dataclass(frozen=True)
class Split:
    train: "Sample"
    test: "Sample"
    seed: int


def _split(sample: "Sample", seed: int) -> Split:
    from consistency.tables.meaning.build import without_columns
    from consistency.tables.reading import spare_row_ids

    sample = without_columns(sample, spare_row_ids(sample))
    order, cut = np.random.default_rng(seed).permutation(len(sample)), round(_TRAINING_SHARE * len(sample))
    return Split(sample.take(np.sort(order[:cut])), sample.take(np.sort(order[cut:])), seed)


def split_file(seed: int, path: str, **flags: Any) -> Split:
    from consistency.tables import read_table

    return _split(read_table(path, **flags), seed)


def split_generated(seed: int, generator: str, **parameters: Any) -> Split:
    makers: dict[str, Callable[..., Problem]] = {"policy": planted_policy, "logistic": logistic}
    return _split(makers[generator](seed, **parameters).sample(), seed)


def _flip(y: Bools, flips: int, rng: np.random.Generator) -> Bools:
    if flips > len(y):
        raise InputError(f"{flips} labels cannot be flipped among {len(y)} rows. Use fewer flips.")
    y[rng.choice(len(y), flips, replace=False)] ^= True
    return y


def planted_halfspace(
    seed: int, rows: int, columns: int, flips: int = 0, concept_class: str = "halfspace"
) -> Problem:
    """Gaussian rows, labelled by a random halfspace."""
    rng = np.random.default_rng(seed)
    weights, X = rng.standard_normal(columns), rng.standard_normal((rows, columns))
    return Problem(X, _flip(X @ weights > _THRESHOLD, flips, rng), concept_class, seed)


def halfspace_file(seed: int, rows: int, columns: int) -> Problem:
    """The same as a CSV of six-decimal numbers, made in blocks so that it adds little to the peak memory."""
    import polars as pl

    rng = np.random.default_rng(seed)
    weights, path = rng.standard_normal(columns), Path(tempfile.mkdtemp(), "table.csv")
    with path.open("wb") as file:
        for block in blocks(rows, columns):
            X = rng.standard_normal((len(range(rows)[block]), columns)).round(6)
            frame = pl.DataFrame(X, [f"x{j + 1}" for j in range(columns)], orient="row")
            frame = frame.with_columns(label=(X @ weights > _THRESHOLD).astype(np.int8))
            frame.write_csv(file, include_header=not block.start, float_precision=6)
    return Problem(path, None, "halfspace", seed)


def logistic(seed: int, rows: int, columns: int, separation: str = "overlap") -> Problem:
    """Labels from a logistic model. With many more rows than columns, the separation is as named."""
    if separation not in (kinds := ("complete", "quasi-complete", "overlap")):
        raise unknown_name("separation", separation, kinds)
    if separation == "complete":
        return planted_halfspace(seed, rows, columns)
    rng = np.random.default_rng(seed)
    weights, X = rng.standard_normal(columns) / np.sqrt(columns), rng.standard_normal((rows, columns))
    y = X @ weights + rng.logistic(size=rows) > 0
    if separation == "quasi-complete":
        X[:, -1] = y & (rng.random(rows) < 0.05)  # Only positives have this rare trait.
    return Problem(X, y, "halfspace", seed)


def factors(seed: int, rows: int, levels: list[int]) -> Problem:
    """Two numbers and some factors with so many levels, under a logistic model."""
    rng = np.random.default_rng(seed)
    numbers, codes = (
        rng.standard_normal((2, rows)).round(4),
        [rng.integers(count, size=rows) for count in levels],
    )
    effects = [
        _EFFECT_SPREAD * rng.standard_normal(count)[own] for count, own in zip(levels, codes, strict=True)
    ]
    y = numbers[0] - numbers[1] / 2 + sum(effects) + rng.logistic(size=rows) > _THRESHOLD
    table = {f"x{j + 1}": cells for j, cells in enumerate(numbers)}
    table |= {f"f{j + 1}": np.char.add("v", own.astype(str)) for j, own in enumerate(codes)}
    return Problem(table, y, "halfspace", seed)


def sparse_halfspace(seed: int, rows: int, columns: int, non_zeros: int = 50, flips: int = 0) -> Problem:
    """Rows of a few positive numbers, as in a bag of words, labelled by a random halfspace."""
    from scipy.sparse import csr_array

    rng = np.random.default_rng(seed)
    places = np.repeat(np.arange(rows), non_zeros), rng.integers(columns, size=rows * non_zeros)
    X = csr_array((rng.integers(1, 1000, rows * non_zeros), places), (rows, columns)) / 1024
    scores = X @ rng.standard_normal(columns)
    return Problem(X, _flip(scores > np.median(scores), flips, rng), "halfspace", seed)


def logistic_rule(seed: int, rows: int, columns: int, concept_class: str) -> Problem:
    """Labels from a logistic model, asked of a class of rules in which no member comes near them."""
    return replace(logistic(seed, rows, columns), concept_class=concept_class)


def _accepted(X: Array, variables: Array, values: Array) -> Bools:
    return np.asarray((X[:, variables] == values).all(axis=2).any(axis=1))


def planted_dnf(
    seed: int,
    rows: int,
    columns: int,
    terms: int = 3,
    width: int = 5,
    flips: int = 0,
    concept_class: str = "",
) -> Problem:
    """Uniform bits, labelled by random terms of `width` literals each."""
    if width > columns:
        raise InputError(f"A term of {width} literals needs that many columns, not {columns}.")
    rng = np.random.default_rng(seed)
    variables = np.array([rng.choice(columns, width, replace=False) for _ in range(terms)])
    values, X = rng.integers(2, size=variables.shape), rng.integers(2, size=(rows, columns), dtype=np.uint8)
    y = _flip(_accepted(X, variables, values), flips, rng)
    return Problem(X, y, concept_class or f"{terms}-term-dnf", seed)


def planted_cnf(
    seed: int, rows: int, columns: int, clauses: int = 5, width: int = 3, flips: int = 0
) -> Problem:
    """The negation of a planted DNF. Five clauses of three literals accept about half of the rows."""
    problem = planted_dnf(seed, rows, columns, clauses, width, flips, f"{width}-cnf")
    return replace(problem, y=~np.asarray(problem.y))


def and_of_ors(seed: int, clauses: int, width: int) -> Problem:
    """The whole truth table. Each of the width^clauses primes is essential."""
    if (columns := clauses * width) > _TRUTH_TABLE_COLUMNS:
        raise InputError(f"and-of-ors needs clauses × width ≤ {_TRUTH_TABLE_COLUMNS}.")
    X = (np.arange(2**columns)[:, None] >> np.arange(columns) & 1).astype(np.uint8)
    y = X.reshape(-1, clauses, width).max(axis=2).min(axis=1) == 1
    return Problem(X, y, "term-dnf", seed)


def balanced_dnf(seed: int, rows: int, columns: int, terms: int = 3, width: int = 3) -> Problem:
    """A planted DNF whose labels are balanced.

    A fair coin gives each label, and the row is uniform among those with that label. Further rows are drawn
    to be held out.
    """
    if terms * width > columns or width > 10 or terms > 2**width * 4:
        raise InputError("balanced-dnf needs terms × width ≤ columns, width ≤ 10 and terms ≤ 4 × 2^width.")
    rng = np.random.default_rng(seed)
    variables = rng.choice(columns, (terms, width), replace=False)
    values = rng.integers(2, size=variables.shape)

    def draw(count: int) -> tuple[Array, Bools]:
        X, y, wrong = np.empty((count, columns), np.uint8), rng.random(count) < 0.5, np.arange(count)
        while len(wrong):
            X[wrong] = rng.integers(2, size=(len(wrong), columns), dtype=np.uint8)
            wrong = wrong[_accepted(X[wrong], variables, values) != y[wrong]]
        return X, y

    held_out = draw(HELD_OUT)
    return Problem(*draw(rows), f"{terms}-term-dnf", seed, held_out)


def planted_policy(seed: int, rows: int, columns: int = 8, levels: int = 6, flips: int = 0) -> Problem:
    """A decision log: three terms of thresholds, an interval and sets, on columns of numbers and of words.

    Half of the columns hold numbers, of which one has missing cells. The words follow Zipf's law.
    """
    if columns < 8 or levels < 4:
        raise InputError("planted-policy needs at least 8 columns and 4 levels.")
    rng = np.random.default_rng(seed)
    numbers = rng.random((columns - columns // 2, rows)).round(3)
    chances = 1 / np.arange(1, levels + 1)
    words = rng.choice(levels, (columns // 2, rows), p=chances / chances.sum())
    numbers[0, rng.random(rows) < _MISSING_SHARE] = np.nan
    among = [np.isin(cells, rng.choice(levels, levels // 2, replace=False)) for cells in words[:3]]
    y = among[0] & (numbers[1] >= 0.3) & (numbers[1] <= 0.6)
    y |= among[1] & ~(numbers[0] <= 0.7) & (numbers[2] <= 0.6)
    y |= among[2] & (numbers[3] >= 0.8)
    table = {f"x{j + 1}": cells for j, cells in enumerate(numbers)}
    table |= {f"w{j + 1}": np.char.add("v", cells.astype(str)) for j, cells in enumerate(words)}
    return Problem(table, _flip(y, flips, rng), "3-term-dnf", seed)


def _coloring(graph: Any, colors: int, seed: int) -> Problem:
    import reductions

    return Problem(reductions.coloring(graph, colors).sample, None, f"{colors}-term-dnf", seed, graph=graph)


def random_graph(seed: int, vertices: int, degree: float, colors: int = 3) -> Problem:
    """The colouring sample of a uniform graph with this average degree."""
    import networkx as nx

    return _coloring(nx.gnm_random_graph(vertices, round(degree * vertices / 2), seed), colors, seed)


def planted_graph(seed: int, vertices: int, degree: float, chromatic: int, colors: int) -> Problem:
    """A random graph with a hidden colouring and a clique of one size, which is its chromatic number."""
    import networkx as nx

    if not 2 <= chromatic <= vertices:
        raise InputError("planted-graph needs a chromatic number from 2 up to the number of vertices.")
    rng, graph = np.random.default_rng(seed), nx.empty_graph(vertices)
    u, v = np.triu_indices(vertices, 1)
    chance = degree / vertices * chromatic / (chromatic - 1)
    kept = (u % chromatic != v % chromatic) & ((v < chromatic) | (rng.random(len(u)) < chance))
    names = rng.permutation(vertices)
    graph.add_edges_from(zip(names[u[kept]].tolist(), names[v[kept]].tolist(), strict=True))
    return _coloring(graph, colors, seed)


def mycielski(seed: int, chromatic: int, colors: int) -> Problem:
    """Mycielski's graph of this chromatic number. It has no triangle, so cliques say nothing."""
    import networkx as nx

    if chromatic > 12:
        raise InputError("Mycielski's graphs double with each colour. Use a chromatic number up to 12.")
    return _coloring(nx.mycielski_graph(chromatic), colors, seed)


def graph_file(seed: int, path: str, colors: int) -> Problem:
    import reductions

    return _coloring(reductions.read_graph(path, ignore_loops=True), colors, seed)


def table_file(seed: int, path: str, concept_class: str, **flags: Any) -> Problem:
    from consistency.tables import read_table

    return Problem(read_table(path, **flags), None, concept_class, seed)


_LINEAR = (planted_halfspace, sparse_halfspace, logistic, factors)
_RULES = (planted_dnf, planted_cnf, and_of_ors, balanced_dnf, planted_policy)
_GRAPHS = (random_graph, planted_graph, mycielski)
GENERATORS: dict[str, Any] = {make.__name__.replace("_", "-"): make for make in (*_LINEAR, *_RULES, *_GRAPHS)}
