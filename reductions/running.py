"""What the `reduce` commands share: read, solve under the clock, map the answer back, print and save."""

import json
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import click
import networkx as nx

import consistency
from consistency.answers import Answer, Hypothesis, Repair, Result
from consistency.cli import solving
from consistency.cli.options import Values
from consistency.cli.streams import INTERRUPTED, for_programs
from consistency.cli.watchdog import watch
from consistency.core.budget import Budget
from consistency.core.errors import InputError, listing, warn
from consistency.core.evidence import Json
from consistency.render.rows import paragraphs_text
from reductions import story
from reductions.covers import VertexCover
from reductions.graph_coloring import Coloring
from reductions.hypergraph import GraphReduction, Reduction
from reductions.reading import read_graph, read_sets
from reductions.splitting import SetSplitting, set_splitting


class Problem(NamedTuple):
    reduction: Reduction
    notes: Sequence[str] = ()
    shells: list[range] | None = None  # These draw an example in its familiar way.


def graph_problem(source: str, reduce: Callable[[nx.Graph], Reduction], ignore_loops: bool) -> Problem:
    graph = read_graph(source, ignore_loops)
    reduction = reduce(graph)
    warn(graph.graph["warnings"])
    if looped := listing(nx.nodes_with_selfloops(graph)):
        effect = "rules out every colouring" if isinstance(reduction, Coloring) else "is in every cover"
        warn([f"A vertex with a self-loop {effect}: {looped}. --ignore-loops leaves loops out."])
    return Problem(reduction, graph.graph["notes"], graph.graph.get("shells"))


def sets_problem(source: str) -> Problem:
    sets = read_sets(source)
    if alone := listing(members[0] for members in sets if len(members) == 1):
        warn([f"A set of one element cannot be split: {alone}. Only spaces and commas separate elements."])
    return Problem(set_splitting(sets))


def answer(
    kind: type[Reduction], concept_class: str, read: Callable[[str], Problem], source: str, values: Values
) -> int:
    """Do all that the flags ask, and return the exit code."""
    began, output = time.monotonic(), values["output"]
    _check_flags(values)
    budget = solving.start(values, [source], [None if output == "-" else output])
    if values["solve"]:
        problem, result, interrupted = _solved(kind, concept_class, lambda: read(source), budget)
    else:
        problem, interrupted = read(source), False
        sample = problem.reduction.sample
        result = Result(concept_class=concept_class, sample=sample, seconds=time.monotonic() - began)
    if problem and output == "-":
        for_programs().writelines(piece.decode() for piece in problem.reduction.csv())
    else:
        try:
            click.echo(_text(kind, source, values, problem, result))
        finally:
            solving.save_certificate(result, values["certificate"])
            if problem and output:
                problem.reduction.save(output)
            elif output:
                warn([f"The sample was not built, so {output} was not written."])
    if interrupted:
        return INTERRUPTED
    if problem and values["plot"]:
        from reductions.plot import save_plot

        save_plot(problem.reduction, result, values["plot"], problem.shells)
    if problem:
        solving.save_report(result, values, output or "sample.csv")
    return result.exit_code if values["solve"] else 0


def _check_flags(values: Values) -> None:
    for flag in ("certificate", "report"):
        if values[flag] and not values["solve"]:
            raise InputError(f"--{flag} needs an answer. Add --solve.")
    if values["output"] == "-" and (values["solve"] or values["as_json"]):
        raise InputError("-o - prints only the sample. With --solve or --json, give -o a file name.")


def _solved(
    kind: type[Reduction], concept_class: str, read: Callable[[], Problem], budget: Budget
) -> tuple[Problem | None, Result, bool]:
    """Read the problem and solve its sample.

    Reading counts against the time limit, and the search is handed the sample alone.
    """
    problem = None
    ask, blank = (consistency.repair, Repair) if kind.question == "repair" else (consistency.check, Answer)

    def question(budget: Budget) -> Answer | Repair:
        nonlocal problem
        problem = read()
        return ask(problem.reduction.sample, concept_class=concept_class, budget=budget)

    result, interrupted = watch(question, budget, blank(concept_class=concept_class))
    return None if result.sample is None else problem, result, interrupted


def _text(kind: type[Reduction], source: str, values: Values, problem: Problem | None, result: Result) -> str:
    if values["as_json"]:
        document = result.as_json()
        if isinstance(result, Answer | Repair):
            rule = result.hypothesis
            document[kind.wording.key] = _solution(problem.reduction, rule) if problem and rule else None
        if isinstance(result, Answer):
            rows = result.witness_rows
            document["witness"] = _witness(problem.reduction, rows) if problem and rows else None
        return json.dumps(document)
    if problem is None:
        return str(result)
    name = "standard input" if source == "-" else source
    paragraphs = story.paragraphs(problem.reduction, result, name, problem.notes)
    return paragraphs_text([*paragraphs, _hints(values, result, kind.question)])


def _solution(reduction: Reduction, hypothesis: Hypothesis) -> object:
    """The solution for JSON. Names are text, as the keys of an object must be."""
    if isinstance(reduction, VertexCover):
        return list(map(str, story.in_order(reduction, reduction.decode(hypothesis))))
    if isinstance(reduction, SetSplitting):
        return [list(map(str, story.in_order(reduction, side))) for side in reduction.decode(hypothesis)]
    return dict(zip(map(str, reduction.vertices), reduction.colors(hypothesis), strict=True))


def _witness(reduction: Reduction, rows: Sequence[int]) -> Json:
    vertices, edges = reduction.part(rows)
    if isinstance(reduction, GraphReduction):
        edges = [(edge[0], edge[-1]) for edge in edges]  # A self-loop names its vertex twice.
    points, *parts = (list(map(str, reduction.named(part))) for part in (vertices, *edges))
    return {reduction.wording.vertices: points, f"{reduction.wording.edge}s": parts}


def _hints(values: Values, result: Result, question: str) -> list[str]:
    output, certificate = values["output"], values["certificate"]
    if not values["solve"] and output:
        command = solving.command_line(question, output, "--class", result.concept_class)
        return [f"Solve it with --solve, or: {command}"]
    if not values["solve"]:
        return ["Solve it with --solve, or save the sample with -o sample.csv."]
    hints = solving.longer_hint(result)
    if certificate and result.certificate:
        lead = "Check the certificate" if output else "To check the certificate, add -o sample.csv, and then"
        hints.append(f"{lead}: {solving.command_line('verify', certificate, output or 'sample.csv')}")
    return hints
