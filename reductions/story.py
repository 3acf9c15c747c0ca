"""A reduction in words. A small problem gets every step of the argument, and a large one the outcome."""

import textwrap
from collections.abc import Callable, Container, Iterator, Sequence
from typing import TypeVar

import networkx as nx

from consistency.answers import Answer, Hypothesis, Repair, Result, Verdict
from consistency.core.errors import counted, printable
from consistency.render.rows import aligned
from consistency.render.rule_lines import rule_heading, rule_lines, rule_size
from consistency.render.rule_text import word
from reductions.covers import VertexCover
from reductions.hypergraph import Edge, Reduction, Vertex
from reductions.splitting import SetSplitting

T = TypeVar("T")
Lines = list[str]
_MOST = 60  # A list of names or edges is cut off after this many. --json has them all.
_SCREEN_COLUMNS, _SCREEN_ROWS, _WIDTH = 12, 40, 100
_CLAUSES_SHOWN = 3


def is_small(reduction: Reduction) -> bool:
    """Whether the whole table fits on a screen."""
    return len(reduction.vertices) <= _SCREEN_COLUMNS and len(reduction.zeros) <= _SCREEN_ROWS


def size(reduction: Reduction, vertices: int, edges: int) -> str:
    words = reduction.wording
    noun = words.vertex if vertices == 1 else words.vertices
    return f"{vertices:,} {noun} and {counted(edges, words.edge)}"


def in_order(reduction: Reduction, chosen: Container[Vertex]) -> list[Vertex]:
    return [vertex for vertex in reduction.vertices if vertex in chosen]


def edge_text(reduction: Reduction, edge: Edge) -> str:
    names = [*map(word, reduction.named(edge[:_MOST])), *(["…"] if len(edge) > _MOST else [])]
    return f"{{{','.join(names)}}}" if isinstance(reduction, SetSplitting) else f"{names[0]}–{names[-1]}"


def row_name(reduction: Reduction, row: int) -> str:
    if row < len(reduction.vertices):
        return f"{reduction.wording.vertex} {word(reduction.vertices[row])}"
    return f"{reduction.wording.edge} {edge_text(reduction, reduction.zeros[row])}"


def claim(reduction: Reduction) -> str:
    """What the reduction proves."""
    return reduction.wording.claim.format_map(vars(reduction))


def conclusion(reduction: Reduction, result: Result) -> str:
    """What the answer means for the problem, or nothing if it has none."""
    if isinstance(result, Repair) and result.upper is not None:
        span = f"{result.upper:,}" if result.optimal else f"from {result.lower:,} to {result.upper:,}"
        return f"The smallest vertex cover has size {span}."
    if not isinstance(result, Answer) or result.verdict is Verdict.UNKNOWN:
        return ""
    sentence = reduction.wording.yes if result.verdict is Verdict.CONSISTENT else reduction.wording.no
    return sentence.format_map(vars(reduction))


def paragraphs(reduction: Reduction, result: Result, source: str, notes: Sequence[str]) -> Iterator[Lines]:
    """The problem, its sample, the answer, and the answer mapped back."""
    sample, small, outcome = reduction.sample, is_small(reduction), conclusion(reduction, result)
    problem = f"{printable(source)}: {size(reduction, len(reduction.vertices), len(reduction.edges))}"
    shape = f"{counted(len(sample), 'row')} ({sample.positives:,} positive)"
    yield ["; ".join([problem, *notes]), *(_edges(reduction, reduction.edges) if small else [])]
    yield [f"The sample has {shape} and {counted(len(sample.columns), 'column')}.", *_table(reduction)]
    yield _wrapped(claim(reduction))
    if not isinstance(result, Answer | Repair):
        return
    found = result.findings()
    yield [found.headline]
    if rule := result.hypothesis:
        heading, lines = rule_heading(rule), rule_lines(rule)
        wrong = ", ".join(row_name(reduction, row) for row in found.drop_rows[:_MOST])
        lead = _wrapped(f"Without the rows of {wrong}, {heading}") if wrong else [heading]
        yield [*lead, *lines] if small else [f"The rule has {rule_size(rule)}; --json prints it."]
        yield [*_wrapped(f"{outcome} {reduction.wording.decoding}"), *_solution(reduction, rule)]
    elif found.witness_rows:
        yield _witness(reduction, found.witness_rows, outcome)
    if small and isinstance(result, Answer) and result.verdict is not Verdict.UNKNOWN:
        yield from _improper(reduction, result)


def _wrapped(text: str, indent: str = "", later: str = "") -> Lines:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=later, break_on_hyphens=False)


def _listed(items: Sequence[T], text: Callable[[T], str] = word, title: str = "") -> Lines:
    shown = "  ".join(map(text, items[:_MOST])) or "(none)"
    more = f"  … and {len(items) - _MOST:,} more" if len(items) > _MOST else ""
    return _wrapped(title + shown + more, "  ", " " * (2 + len(title)))


def _edges(reduction: Reduction, edges: Sequence[Edge]) -> Lines:
    return _listed(edges, lambda edge: edge_text(reduction, edge)) if edges else []


def _table(reduction: Reduction) -> Lines:
    if not is_small(reduction):
        return []
    sample = reduction.sample
    point, part = ("An element", "A set") if isinstance(reduction, SetSplitting) else ("A vertex", "An edge")
    table = [["", *sample.origin.all_columns]]
    for row, cells in enumerate(sample.cells):
        table.append([row_name(reduction, row), *(f"{cell:.0f}" for cell in cells), f"{sample.y[row]:d}"])
    positive = f"{point} is a positive row, 0 only in its own column."
    return [f"{positive} {part} is a negative row, 0 in its members'.", *aligned(table)]


def _solution(reduction: Reduction, hypothesis: Hypothesis) -> Lines:
    if isinstance(reduction, VertexCover):
        return _listed(in_order(reduction, reduction.decode(hypothesis)))
    lines, groups = [], sorted(nx.utils.groups(dict(enumerate(reduction.colors(hypothesis)))).items())
    for color, members in groups[:_MOST]:
        lines += _listed(reduction.named(sorted(members)), title=f"{reduction.wording.color} {color}:  ")
    if len(groups) > _MOST:
        lines.append(f"  … and {counted(len(groups) - _MOST, 'more colour')}")
    return lines


def _witness(reduction: Reduction, rows: Sequence[int], outcome: str) -> Lines:
    vertices, edges = reduction.part(rows)
    extent = size(reduction, len(vertices), len(edges))
    if len(vertices) + len(edges) == len(reduction.zeros):
        return _wrapped(f"{outcome} The refutation uses every row: {extent}.")
    reason = f"The witness rows map back to {extent} that already fail:"
    shown = _edges(reduction, edges) or _listed(reduction.named(vertices))
    return [*_wrapped(f"{outcome} {reason}"), *shown]


def _improper(reduction: Reduction, answer: Answer) -> Iterator[Lines]:
    """Elimination on the same sample. A problem this small is far below its size limit."""
    from consistency.learning import eliminate

    learned = eliminate(reduction.sample, "3-cnf")
    clauses = str(learned).split("\n")
    if (hidden := len(clauses) - _CLAUSES_SHOWN) > 0:
        clauses[_CLAUSES_SHOWN:] = [f"… and {counted(hidden, 'more clause')}"]
    moral = (
        "It reads only the positive rows, so it is the same for every problem of this size. "
        "That it fits says nothing about this one."
        if learned.fits
        else "It errs only because a negative row equals a positive one, which no rule of any class fits."
    )
    method = "The improper learner keeps each clause of up to 3 literals that every positive row satisfies:"
    yield [method, *(f"  {line}" for line in clauses), *_wrapped(moral)]
    table = [
        ["learner", "answers with", "outcome"],
        ["proper", answer.concept_class, "a rule fits" if answer.hypothesis else "no rule fits"],
        ["improper", "3-cnf", "a rule fits" if learned.fits else "no rule fits"],
    ]
    yield aligned(table, left=True)
