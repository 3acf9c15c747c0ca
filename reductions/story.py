"""A reduction in words. A small problem gets every step of the argument, and a large one the outcome."""

import textwrap
from collections.abc import Collection, Iterable, Sequence

from consistency.answers import Answer, Hypothesis, Repair, Result, Verdict
from consistency.core.errors import counted, printable
from consistency.render.rows import aligned
from consistency.render.rule_text import word
from consistency.render.text import rule_lines, rule_size
from reductions.covers import VertexCover
from reductions.graph_coloring import Coloring
from reductions.hypergraph import Edge, Reduction
from reductions.splitting import SetSplitting

Lines = list[str]
_MOST = 60  # names or edges in one list; --json has them all


def is_small(reduction: Reduction) -> bool:
    """Whether the whole table fits on a screen."""
    return len(reduction.vertices) <= 12 and len(reduction.zeros) <= 40


def size(reduction: Reduction, vertices: int, edges: int) -> str:
    if isinstance(reduction, SetSplitting):
        return f"{counted(vertices, 'element')} and {counted(edges, 'set')}"
    return f"{vertices:,} {'vertex' if vertices == 1 else 'vertices'} and {counted(edges, 'edge')}"


def edge_text(reduction: Reduction, edge: Edge) -> str:
    names = list(map(word, reduction.named(edge[:_MOST]))) + ["…"] * (len(edge) > _MOST)
    return f"{{{','.join(names)}}}" if isinstance(reduction, SetSplitting) else f"{names[0]}–{names[-1]}"


def row_name(reduction: Reduction, row: int) -> str:
    sets = isinstance(reduction, SetSplitting)
    if row < len(reduction.vertices):
        return f"{'element' if sets else 'vertex'} {word(reduction.vertices[row])}"
    return f"{'set' if sets else 'edge'} {edge_text(reduction, reduction.zeros[row])}"


def claim(reduction: Reduction) -> str:
    """What the reduction proves."""
    if isinstance(reduction, VertexCover):
        return "The fewest errors of a conjunction on the sample is the size of the smallest vertex cover."
    goal = (
        f"the graph is {reduction.k}-colourable"
        if isinstance(reduction, Coloring)
        else "the elements can be put on two sides so that every set meets both"
    )
    return f"Some {reduction.concept_class} fits the sample if and only if {goal}."


def conclusion(reduction: Reduction, result: Result) -> str:
    """What the answer means for the problem, or nothing if it has none."""
    if isinstance(result, Repair) and result.upper is not None:
        span = f"{result.upper:,}" if result.optimal else f"from {result.lower:,} to {result.upper:,}"
        return f"The smallest vertex cover has size {span}."
    if not isinstance(result, Answer) or result.verdict is Verdict.UNKNOWN:
        return ""
    fits = result.verdict is Verdict.CONSISTENT
    if isinstance(reduction, Coloring):
        return f"The graph is {'' if fits else 'not '}{reduction.k}-colourable."
    return "Every set can be split." if fits else "The sets cannot all be split."


def told(reduction: Reduction, result: Result, source: str, notes: Sequence[str]) -> list[Lines]:
    """The paragraphs to print."""
    sample, small = reduction.sample, is_small(reduction)
    problem = f"{printable(source)}: {size(reduction, len(reduction.vertices), len(reduction.edges))}"
    shape = f"{counted(len(sample), 'row')} ({sample.positives:,} positive)"
    paragraphs = [
        ["; ".join([problem, *notes]), *(_edges(reduction, reduction.edges) if small else [])],
        [f"The sample has {shape} and {counted(len(sample.columns), 'column')}.", *_table(reduction)],
        _wrapped(claim(reduction)),
    ]
    if not isinstance(result, Answer | Repair):
        return paragraphs
    paragraphs.append([result.findings().headline])
    if result.hypothesis:
        heading, *rule = rule_lines(result.hypothesis)
        if isinstance(result, Repair) and result.drop_rows:
            wrong = ", ".join(row_name(reduction, row) for row in result.drop_rows[:_MOST])
            rule = [*_wrapped(f"Without the rows of {wrong}, {heading}"), *rule]
        else:
            rule = [heading, *rule]
        paragraphs.append(
            rule if small else [f"The rule has {rule_size(result.hypothesis)}; --json prints it."]
        )
        paragraphs.append(_solution(reduction, result.hypothesis, conclusion(reduction, result)))
    elif isinstance(result, Answer) and result.witness_rows:
        paragraphs.append(_witness(reduction, result.witness_rows, conclusion(reduction, result)))
    if small and isinstance(result, Answer) and result.verdict is not Verdict.UNKNOWN:
        paragraphs += _improper(reduction, result)
    return paragraphs


def _wrapped(text: str, indent: str = "", hanging: str | None = None) -> Lines:
    later = indent if hanging is None else hanging
    return textwrap.wrap(text, 100, initial_indent=indent, subsequent_indent=later, break_on_hyphens=False)


def _listed(items: Iterable[str], count: int, title: str = "") -> Lines:
    more = f"  … and {count - _MOST:,} more" if count > _MOST else ""
    return _wrapped(f"{title}{'  '.join(items) or '(none)'}{more}", "  ", " " * (2 + len(title)))


def _edges(reduction: Reduction, edges: Sequence[Edge]) -> Lines:
    return _listed((edge_text(reduction, edge) for edge in edges[:_MOST]), len(edges)) if edges else []


def _vertices(reduction: Reduction, chosen: Collection[object], title: str = "") -> Lines:
    ordered = [vertex for vertex in reduction.vertices if vertex in chosen]
    return _listed(map(word, ordered[:_MOST]), len(ordered), title)


def _table(reduction: Reduction) -> Lines:
    if not is_small(reduction):
        return []
    sample = reduction.sample
    point, part = ("An element", "A set") if isinstance(reduction, SetSplitting) else ("A vertex", "An edge")
    table = [["", *sample.origin.all_columns]]
    for row, cells in enumerate(sample.cells):
        table.append([row_name(reduction, row), *(f"{cell:.0f}" for cell in cells), f"{sample.y[row]:d}"])
    rule = (
        f"{point} is a positive row, 0 only in its own column. {part} is a negative row, 0 in its members'."
    )
    return [rule, *aligned(table)]


def _solution(reduction: Reduction, hypothesis: Hypothesis, outcome: str) -> Lines:
    groups: dict[str, set[object]] = {}
    if isinstance(reduction, VertexCover):
        how, groups = "The rule's errors give a cover:", {"": set(reduction.decode(hypothesis))}
    elif isinstance(reduction, SetSplitting):
        how = "Each element takes the side of the first term that accepts its row:"
        groups = {f"side {i}:  ": set(side) for i, side in enumerate(reduction.decode(hypothesis))}
    elif isinstance(reduction, Coloring):
        how = "Each vertex takes the colour of the first term that accepts its row:"
        for vertex, color in sorted(reduction.decode(hypothesis).items(), key=lambda pair: pair[1]):
            groups.setdefault(f"colour {color}:  ", set()).add(vertex)
    lines = [line for title in list(groups)[:_MOST] for line in _vertices(reduction, groups[title], title)]
    more = [f"  … and {counted(len(groups) - _MOST, 'more colour')}"] * (len(groups) > _MOST)
    return [*_wrapped(f"{outcome} {how}"), *lines, *more]


def _witness(reduction: Reduction, rows: Sequence[int], outcome: str) -> Lines:
    vertices, edges = reduction.part(rows)
    extent = size(reduction, len(vertices), len(edges))
    if len(vertices) + len(edges) == len(reduction.zeros):
        return _wrapped(f"{outcome} The refutation uses every row: {extent}.")
    reason = f"The witness rows map back to {extent} that already fail:"
    shown = _edges(reduction, edges) or _vertices(reduction, set(reduction.named(vertices)))
    return [*_wrapped(f"{outcome} {reason}"), *shown]


def _improper(reduction: Reduction, answer: Answer) -> list[Lines]:
    """Elimination on the same sample. A problem this small is far below its size limit."""
    from consistency.learning import eliminate

    learned = eliminate(reduction.sample, "3-cnf")
    clauses = str(learned).split("\n")
    more = [f"… and {counted(len(clauses) - 3, 'more clause')}"] * (len(clauses) > 3)
    fits = "a rule fits" if answer.hypothesis else "no rule fits"
    table = [
        ["learner", "answers with", "outcome"],
        ["proper", answer.concept_class, fits],
        ["improper", "3-cnf", "a rule fits" if learned.fits else "no rule fits"],
    ]
    moral = (
        "It reads only the positive rows, so it is the same for every problem of this size. "
        "That it fits says nothing about this one."
        if learned.fits
        else "It errs only because a negative row equals a positive one, which no rule of any class fits."
    )
    return [
        [
            "The improper learner keeps each clause of up to 3 literals that every positive row satisfies:",
            *(f"  {line}" for line in clauses[:3] + more),
            *_wrapped(moral),
        ],
        aligned(table, left=True),
    ]
