import json
import math
from dataclasses import replace

import numpy as np
import pytest

import consistency
from consistency import InputError
from consistency.cli.main import run
from consistency.core.budget import Budget
from consistency.families import FAMILIES
from consistency.learning.capacity import capacity
from consistency.learning.generalisation import generalisation
from consistency.learning.members import members
from consistency.tables import as_sample

X = np.random.default_rng(0).integers(2, size=(500, 10))
Y = (X[:, 0] & X[:, 1]).astype(bool)
NOISY = Y ^ (np.arange(500) < 20)


def test_boolean_columns_get_the_finite_class_bound():
    found = generalisation(consistency.check(X, Y, "monotone-conjunction"), 0.05)
    assert found.risk == pytest.approx(math.log(1024 / 0.05) / 500)


def test_a_chosen_k_or_class_costs_a_share_of_delta():
    smallest = generalisation(consistency.minimize(X, Y, "term-dnf"), 0.05)
    assert smallest.risk == pytest.approx(math.log((1 + 3**10) * 2 * 3 / 0.05) / 500)
    survey = generalisation(consistency.check(X, Y, ["parity", "conjunction", "2-cnf"]), 0.05)
    assert survey.concept_class == "conjunction"
    assert survey.risk == pytest.approx(math.log((1 + 3**10) * 3 / 0.05) / 500)


def test_repair_adds_its_training_error_and_its_gap():
    answer = consistency.repair(X, NOISY, "monotone-conjunction")
    deviation = math.sqrt(math.log(2 * 1024 / 0.05) / 1000)
    found, stopped = generalisation(answer, 0.05), generalisation(replace(answer, lower=5), 0.05)
    assert found.risk == stopped.risk == pytest.approx(20 / 500 + deviation)
    assert found.excess == pytest.approx(2 * deviation)
    assert stopped.excess == pytest.approx(2 * deviation + 15 / 500)
    assert "15/n" in str(stopped)


@pytest.mark.filterwarnings("ignore:.*row id")
@pytest.mark.parametrize("spec", ["conjunction", "1-dnf", "halfspace", "1-decision-list"])
def test_a_rule_that_memorises_category_values_gets_no_promise(spec):
    y = np.random.default_rng(1).random(200) < 0.5
    answer = consistency.check([[f"id{i}"] for i in range(200)], y, spec)
    assert answer.verdict == "consistent"
    assert generalisation(answer, 0.05).vacuous
    assert "vacuous" in str(generalisation(answer, 0.05))


@pytest.mark.parametrize("spec", ["conjunction", "box", "halfspace", "2-term-dnf"])
def test_thresholds_get_a_vc_bound_that_covers_the_true_risk(spec):
    points = np.random.default_rng(2).random((21_000, 2))
    y = points[:, 0] > 0.3
    answer = consistency.check(points[:1000], y[:1000], spec)
    found = generalisation(answer, 0.05)
    assert found.theorem.name == "VC bound"
    assert (answer.hypothesis.predict(points[1000:]) != y[1000:]).mean() <= found.risk < 0.2


@pytest.mark.parametrize("spec", ["conjunction", "2-clause-cnf", "1-decision-list"])
def test_the_growth_bound_is_at_least_the_labellings_counted(spec):
    rows = [[1.5, "a"], [2, "b"], [None, "c"], [4, "d"], [5, None], [3, "a"], [7, "e"]]
    sample, chosen, counts = as_sample(rows, [0, 1] * 3 + [0]), FAMILIES[spec], {}
    for rule in members(chosen, sample, Budget()).values():
        size = capacity(chosen, rule, sample.columns, len(sample))
        counts[size] = counts.get(size, 0) + 1
    assert all(math.log(count) <= size.log_count for size, count in counts.items())
    assert sum(1 / size.shares for size in counts) <= 1


def test_no_rule_no_bound():
    with pytest.raises(InputError, match="no rule"):
        generalisation(consistency.check("example:xor", "conjunction"), 0.05)


@pytest.mark.parametrize(("command", "spec"), [("check", "2-cnf"), ("minimize", "dnf"), ("repair", "parity")])
def test_the_commands_add_the_line(command, spec, capsys):
    arguments = [command, "example:xor", "--class", spec, "--delta", "0.001"]
    assert run(arguments) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "Generalisation: the bound is vacuous" in text
    assert "each combination of values once" in text
    assert run([*arguments, "--json"]) == 0
    assert json.loads(capsys.readouterr().out, parse_constant=pytest.fail)["generalisation"]["vacuous"]
