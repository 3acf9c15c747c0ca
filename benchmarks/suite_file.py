"""A suite from a TOML file. docs/benchmarks.md describes the keys."""

import inspect
import math
import tomllib
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from consistency.core.errors import InputError, quoted, unknown_name
from consistency.verifier.classes import CLASSES

from . import plots
from .data import file_instance
from .generators import GENERATORS, graph_file, table_file
from .methods import QUESTIONS
from .suite import Group, Instance, Outcome, Suite

MOST_RUNS = 100_000
_KEYS = ("description", "question", "methods", "seeds", "time_limit", "instances")
_VERDICTS = {
    "check": ("consistent", "inconsistent"),
    "separation": ("complete", "quasi-complete", "overlap"),
}
_KINDS = {str: "text", int: "a whole number", float: "a number", list: "a list", dict: "a table"}


def read_suite(path: Path, data: Path | None = None) -> Suite:
    """Files are looked for in `data`, or else beside the suite."""
    try:
        return _suite(path.stem, tomllib.loads(path.read_text(encoding="utf-8-sig")), data or path.parent)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def checked_limit(seconds: float) -> float:
    if not 0 < seconds < math.inf:
        raise InputError("The time limit of a run must be a number of seconds above 0.")
    return float(seconds)


def _of_kind(key: str, value: Any, kind: type, least: int = 0) -> Any:
    if value is None:
        raise InputError(f"The key {quoted(key)} is missing. Give it {_KINDS[kind]}.")
    if type(value) not in ((int, float) if kind is float else (kind,)):
        raise InputError(f"{quoted(key)} takes {_KINDS[kind]}, not {quoted(value)}.")
    if kind in (int, float) and not least <= value < 2**63:
        raise InputError(f"{quoted(key)} takes {_KINDS[kind]} from {least} up, not {quoted(value)}.")
    return value


def _list_of(key: str, values: Any, kind: type, least: int = 0) -> list[Any]:
    if not _of_kind(key, values, list):
        raise InputError(f"{quoted(key)} is empty. List at least one.")
    return [_of_kind(key, value, kind, least) for value in values]


def _named(what: str, name: Any, known: Any) -> str:
    if _of_kind(what, name, str) not in known:
        raise unknown_name(what, name, known)
    return name


def _suite(name: str, document: dict[str, Any], folder: Path) -> Suite:
    for key in document:
        _named("key", key, _KEYS)
    question = _named("question", document.get("question", "check"), QUESTIONS)
    known = {method.name: method for method in QUESTIONS[question]}
    names = dict.fromkeys(_list_of("methods", document.get("methods", ["consistency"]), str))
    methods = [known[_named(f"{question} method", method, known)] for method in names]
    seeds = list(dict.fromkeys(_list_of("seeds", document.get("seeds", [0]), int)))
    limit = checked_limit(_of_kind("time_limit", document.get("time_limit", 60), float))
    instances = []
    for entry in _list_of("instances", document.get("instances"), dict):
        for instance in _instances(dict(entry), question, folder):
            instances.append(instance)
            if len(instances) * len(methods) * len(seeds) > MOST_RUNS:
                raise InputError(f"It has more than {MOST_RUNS:,} runs. Split it into several suites.")
    repeated, count = Counter(instance.name for instance in instances).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two instances are called {quoted(repeated)}. Give one another `name`.")
    description = _of_kind("description", document.get("description", ""), str)
    return Suite(name, description, [Group(question, instances, methods, seeds, limit)], plots.USUAL)


def _instances(entry: dict[str, Any], question: str, folder: Path) -> Iterator[Instance]:
    sources = [key for key in ("generator", "file", "graph") if key in entry]
    if len(sources) != 1:
        raise InputError("Give each [[instances]] exactly one of generator, file and graph.")
    source = _of_kind(sources[0], entry.pop(sources[0]), str)
    name, expected = _of_kind("name", entry.pop("name", source), str), _expected(entry, question)
    if sources == ["generator"]:
        make = GENERATORS[_named("generator", source, GENERATORS)]
        for varied, parameters in _grid(make, entry, question):
            yield Instance(name + varied, make, parameters, expected)
    elif sources == ["graph"]:
        for varied, parameters in _grid(graph_file, entry, question):
            yield file_instance(name + varied, graph_file, folder / source, expected, **parameters)
    else:
        from consistency.tables.options import NAMES, parse

        spec = _class(entry.pop("class", "halfspace" if question == "separation" else None), question)
        for key, value in entry.items():
            _named("table flag", key, NAMES)
            if not all(isinstance(v, str | int | float) for v in (value if type(value) is list else [value])):
                raise InputError(f"{quoted(key)} takes text or numbers. Put a date in quotes.")
        parse(entry)
        if source.startswith("example:"):
            yield Instance(name, table_file, {"path": source, "concept_class": spec, **entry}, expected)
        else:
            yield file_instance(name, table_file, folder / source, expected, concept_class=spec, **entry)


def _class(spec: Any, question: str) -> str:
    _of_kind("class", spec, str)
    return CLASSES.family(spec) if question == "minimize" else CLASSES[spec].name


def _expected(entry: dict[str, Any], question: str) -> Outcome | None:
    if (value := entry.pop("expect", None)) is None:
        return None
    if question in _VERDICTS:
        return Outcome(_named("verdict", value, _VERDICTS[question]))
    bounds = _list_of("expect", value if type(value) is list else [value], int)
    return Outcome(None, min(bounds), max(bounds))


def _grid(make: Any, entry: dict[str, Any], question: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Every combination of the values listed, with the words that tell it from the others."""
    declared = {
        name.removeprefix("concept_"): parameter
        for name, parameter in inspect.signature(make).parameters.items()
        if name not in ("seed", "path")
    }
    required = [key for key, parameter in declared.items() if parameter.default is parameter.empty]
    choices = {}
    for key in dict.fromkeys([*entry, *required]):
        kind, given = declared[_named("parameter", key, declared)].annotation, entry.get(key)
        least = 1 if kind is int and key != "flips" else 0
        listed = given if type(given) is list else [given]
        values = [_list_of(key, listed, int, 1)] if kind == list[int] else _list_of(key, listed, kind, least)
        choices[key] = [_class(value, question) for value in values] if key == "class" else values
    for combination in product(*choices.values()):
        chosen = dict(zip(choices, combination, strict=True))
        varied = "".join(f" {key}={value}" for key, value in chosen.items() if len(choices[key]) > 1)
        yield varied, {declared[key].name: value for key, value in chosen.items()}
