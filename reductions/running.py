"""What the `reduce` commands share: read, solve under the clock, map the answer back, print and save."""

import json
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import click
import networkx as nx

import consistency
from consistency.answers import Answer, Repair, Result
from consistency.cli import solving
from consistency.cli.options import Values
from consistency.cli.streams import INTERRUPTED, for_programs
from consistency.cli.watchdog import watch
from consistency.core.budget import Budget
from consistency.core.errors import InputError, listing, printable, warn
from consistency.core.evidence import Json
from reductions import story
from reductions.covers import VertexCover
from reductions.graph_coloring import Coloring
from reductions.hypergraph import GraphReduction, Reduction
from reductions.reading import read_graph, read_sets
from reductions.splitting import SetSplitting, set_splitting


@dataclass(frozen=True)
class Problem:
    reduction: Reduction
    notes: tuple[str, ...] = ()
    shells: list[range] | None = None  # how to draw an example that has a familiar look


Reader = Callable[[str], Problem]


def on_graph(reduce: Callable[[nx.Graph], GraphReduction], ignore_loops: bool) -> Reader:
    def read(source: str) -> Problem:
        graph = read_graph(source, ignore_loops)
        reduction = reduce(graph)
        warn(graph.graph["warnings"])
        if looped := list(nx.nodes_with_selfloops(graph)):
            effect = "rules out every colouring" if isinstance(reduction, Coloring) else "is in every cover"
            advice = "--ignore-loops leaves loops out."
            warn([f"A vertex with a self-loop {effect}: {listing(looped)}. {advice}"])
        return Problem(reduction, tuple(graph.graph["notes"]), graph.graph.get("shells"))

    return read


def on_sets(source: str) -> Problem:
    sets = read_sets(source)
    if alone := [members[0] for members in sets if len(members) == 1]:
        advice = "Only spaces and commas separate elements."
        warn([f"A set of one element cannot be split: {listing(alone)}. {advice}"])
    return Problem(set_splitting(sets))


def answer(source: str, values: Values, concept_class: str, read: Reader, key: str) -> int:
    """Do all that the flags ask, and return the exit code. `key` names the solution in JSON."""
    began, output = time.monotonic(), values["output"]
    _check_flags(values)
    budget = solving.start(values, [source], [None if output == "-" else output])
    if values["solve"]:
        problem, result, interrupted = _solved(source, concept_class, read, budget, key == "cover")
    else:
        problem, interrupted = read(source), False
        result = Result(concept_class=concept_class, sample=problem.reduction.sample)
        result = replace(result, seconds=time.monotonic() - began)
    if problem and output == "-":
        for_programs().writelines(piece.decode() for piece in problem.reduction.csv())
    else:
        try:
            _show(source, values, problem, result, key)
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
    source: str, concept_class: str, read: Reader, budget: Budget, covering: bool
) -> tuple[Problem | None, Result, bool]:
    """Reading counts against the time limit, and the search is handed the sample alone."""
    found = list[Problem]()

    def question(budget: Budget) -> Result:
        found.append(read(source))
        ask = consistency.repair if covering else consistency.check
        return ask(found[0].reduction.sample, concept_class=concept_class, budget=budget)

    blank: Result = (Repair if covering else Answer)(concept_class=concept_class)
    result, interrupted = watch(question, budget, blank)
    return None if result.sample is None else found[0], result, interrupted


def _show(source: str, values: Values, problem: Problem | None, result: Result, key: str) -> None:
    if values["as_json"]:
        click.echo(json.dumps(result.as_json() | _mapped_back(problem, result, key)))
    elif problem is None:
        click.echo(str(result))
    else:
        name = "standard input" if source == "-" else source
        paragraphs = story.told(problem.reduction, result, name, problem.notes)
        click.echo(
            "\n\n".join(
                "\n".join(lines)
                for lines in [*paragraphs, _hints(values, result, "repair" if key == "cover" else "check")]
                if lines
            )
        )


def _mapped_back(problem: Problem | None, result: Result, key: str) -> Json:
    """The keys that `reduce` adds. Names are text, as the keys of a JSON object must be."""
    found: Json = {key: None} if isinstance(result, Answer | Repair) else {}
    if isinstance(result, Answer):
        found["witness"] = None
    if problem is None:
        return found
    reduction, hypothesis = (
        problem.reduction,
        result.hypothesis if isinstance(result, Answer | Repair) else None,
    )
    names = {vertex: str(vertex) for vertex in reduction.vertices}
    if hypothesis and isinstance(reduction, Coloring):
        found[key] = {names[vertex]: color for vertex, color in reduction.decode(hypothesis).items()}
    elif hypothesis and isinstance(reduction, SetSplitting):
        found[key] = [[names[v] for v in names if v in side] for side in reduction.decode(hypothesis)]
    elif hypothesis and isinstance(reduction, VertexCover):
        cover = reduction.decode(hypothesis)
        found[key] = [names[vertex] for vertex in names if vertex in cover]
    elif isinstance(result, Answer) and result.witness_rows:
        vertices, edges = reduction.part(result.witness_rows)
        if isinstance(reduction, GraphReduction):
            edges = [(edge[0], edge[-1]) for edge in edges]
        points, *parts = ([names[v] for v in reduction.named(part)] for part in (vertices, *edges))
        keys = ("vertices", "edges") if isinstance(reduction, GraphReduction) else ("elements", "sets")
        found["witness"] = dict(zip(keys, (points, parts), strict=True))
    return found


def _hints(values: Values, result: Result, question: str) -> list[str]:
    output, certificate = values["output"], values["certificate"]

    def line(*words: str) -> str:
        return printable(shlex.join(["consistency", *words]))

    if not values["solve"] and output:
        return [f"Solve it with --solve, or: {line(question, output, '--class', result.concept_class)}"]
    if not values["solve"]:
        return ["Solve it with --solve, or save the sample with -o sample.csv."]
    hints = solving.longer_hint(result)
    if certificate and result.certificate:
        lead = "Check the certificate" if output else "To check the certificate, add -o sample.csv, and then"
        hints.append(f"{lead}: {line('verify', certificate, output or 'sample.csv')}")
    return hints
