"""What `help()` shows for each public function. tests/test_docs.py runs the examples."""

import doctest
import inspect
import re

import pytest
import test_docs

import reductions
from consistency import learning
from consistency.learning.generalisation import generalisation
from consistency.render.plot import save_plot
from consistency.render.report import save_report
from consistency.sklearn import ConsistentClassifier


def exported(package, kind):
    return [found for name in package.__all__ if kind(found := getattr(package, name))]


def public_methods(cls):
    return [method for name, method in inspect.getmembers(cls, inspect.isfunction) if name[0] != "_"]


FUNCTIONS = dict.fromkeys(
    [
        *exported(learning, inspect.isfunction),
        *exported(reductions, inspect.isfunction),
        *(method for cls in exported(reductions, inspect.isclass) for method in public_methods(cls)),
        *(
            learning.Elimination.start,
            learning.Halving.start,
            learning.Halving.over,
            learning.Perceptron.start,
        ),
        *(ConsistentClassifier.fit, ConsistentClassifier.predict, ConsistentClassifier.predict_proba),
        *(generalisation, save_plot, save_report),
    ]
)
each = pytest.mark.parametrize("public", [*FUNCTIONS, ConsistentClassifier], ids=lambda f: f.__qualname__)


def sections(public):
    _, *parts = re.split(r"^(\w+)\n-+\n", inspect.getdoc(public), flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@each
def test_every_parameter_is_named_and_documented(public):
    parameters = inspect.signature(public).parameters
    assert not any(p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL) for p in parameters.values())
    entries = re.findall(r"^\w[\w, ]*", sections(public).get("Parameters", ""), flags=re.M)
    assert {name.strip() for entry in entries for name in entry.split(",")} == parameters.keys() - {"self"}


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f.__qualname__)
def test_the_result_and_the_errors_are_documented(function):
    assert "Returns" in sections(function)
    if re.search(r"^ +(raise |check_\w+\()", inspect.getsource(function), flags=re.M):
        assert "Raises" in sections(function)


@each
def test_the_suite_runs_its_example(public):
    assert ">>> " in sections(public)["Examples"]
    assert public.__module__ in test_docs.MODULES
    found = doctest.DocTestFinder().find(inspect.getmodule(public))
    assert f"{public.__module__}.{public.__qualname__}" in [test.name for test in found if test.examples]
