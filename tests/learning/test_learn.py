import json

import numpy as np
import pytest

import consistency
from consistency.cli.main import run
from consistency.core.budget import Budget
from consistency.core.errors import OutOfTime
from consistency.learning import learn, training
from consistency.learning.holdout import held_out_rows, split
from consistency.questions.holding_out import prepared
from consistency.tables import as_sample

LEARNERS = [("proper", "2-term-dnf"), ("improper", "2-term-dnf"), ("improper", "2-clause-cnf")]
LEARNERS += [("elimination", spec) for spec in ("conjunction", "monotone-disjunction", "2-cnf", "0-dnf")]
LEARNERS += [("halving", spec) for spec in ("monotone-conjunction", "disjunction", "1-decision-list")]
LEARNERS += [("perceptron", "halfspace"), ("perceptron", "homogeneous-halfspace")]
WIDER = {"2-term-dnf": "2-cnf", "2-clause-cnf": "2-dnf"}
KINDS = [[0, 1], [0, 1, None], ["a", "b", "c", "d"], ["a", None], [-1.5, 2, 7], [2, 3, None], [None]]


def parts(sample, fraction, seed):
    dependence = prepared(sample, Budget()).dependence
    return split(sample, held_out_rows(dependence, fraction, np.random.default_rng(seed)))


@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize(("learner", "spec"), LEARNERS)
def test_every_learner_agrees_with_check_and_with_its_own_predictions(learner, spec):
    rng, verdicts = np.random.default_rng(0), set()
    for seed in range(25):
        columns = [KINDS[i] for i in rng.integers(len(KINDS), size=2)]
        X = np.array([[c[rng.integers(len(c))] for c in columns] for _ in range(rng.integers(3, 10))], object)
        y = rng.random(len(X)) < rng.random()
        sample = as_sample(X.tolist(), y)
        train, test = parts(sample, 0.3, seed)
        expected = consistency.check(train, WIDER[spec] if learner == "improper" else spec).verdict
        passes = 300 if expected == "consistent" else 2
        found = learn(sample, spec, learner=learner, holdout=0.3, seed=seed, passes=passes, delta=0.1)
        assert found.verdict == expected
        verdicts.add(found.verdict)
        if found.bound_applies:
            assert found.mistakes <= found.mistake_bound
        if found.hypothesis:
            wrong = found.hypothesis.predict(X.tolist()) != y
            assert found.held_out.errors == wrong[test.row_ids].sum()
            assert (found.training_errors == 0) == (found.verdict == "consistent")
        assert json.loads(json.dumps(found.as_json(), allow_nan=False))["verdict"] == found.verdict
        assert str(found).startswith(found.verdict.upper())
    assert verdicts == {"consistent", "inconsistent"}


@pytest.mark.parametrize(("learner", "spec"), [*LEARNERS[:4], LEARNERS[8], LEARNERS[10]])
def test_held_out_rows_do_not_shape_the_rule(learner, spec):
    rng = np.random.default_rng(1)
    X = [[int(rng.integers(2, 9)), "pqr"[rng.integers(3)]] for _ in range(30)]
    y = [number > 4 for number, _ in X]
    first = learn(X, y, spec, learner=learner, group="none")
    for i, row in enumerate(parts(as_sample(X, y), 0.2, 0)[1].row_ids):
        X[row], y[row] = [[4.5, None, 99][i % 3], ["a", "z", None][i % 3]], not y[row]
    second = learn(X, y, spec, learner=learner, group="none")
    assert first.verdict == "consistent"
    assert (str(first.hypothesis), first.mistakes, first.mistake_bound, first.hypothesis.columns) == (
        str(second.hypothesis),
        second.mistakes,
        second.mistake_bound,
        second.hypothesis.columns,
    )


def test_the_command_reports_the_rule_the_mistakes_and_the_interval(capsys):
    arguments = ["learn", "example:monk-3", "--learner", "elimination", "--class", "2-dnf"]
    assert run([*arguments, "--ignore", "has_tie", "--delta", "0.01"]) == 0
    text = capsys.readouterr().out
    for part in ("1 yes/no", "jacket_color ≠ blue", "within the bound", "1 − 0.01", "Generalisation"):
        assert part in text
    assert run([*arguments, "--json", "--holdout", "0.5", "--seed", "3"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["training_rows"] == found["holdout"]["rows"] == 216
    assert found["generalisation"] is None


def test_exit_codes_follow_the_verdict(capsys):
    assert run(["learn", "example:xor", "--learner", "halving", "--holdout", "0"]) == 1
    assert "does not apply" in capsys.readouterr().out
    assert run(["learn", "example:monk-3", "--learner", "perceptron", "--passes", "1"]) == 3
    assert run(["learn", "example:monk-3", "--learner", "perceptron", "--time-limit", "1e-9"]) == 3
    assert "time limit" in capsys.readouterr().out


def test_a_stopped_learner_hands_in_its_last_rule(monkeypatch):
    cycles = training.cycles

    def one_pass(*arguments):
        yield next(cycles(*arguments))
        raise OutOfTime("the time limit was reached")

    monkeypatch.setattr(training, "cycles", one_pass)
    found = learn("example:monk-3", learner="perceptron")
    assert (found.verdict, found.passes, found.reason) == ("unknown", 1, "the time limit was reached")
    assert found.held_out.rows == 86


def test_a_long_rule_is_cut_short_in_text():
    X = np.eye(12, dtype=int)
    found = learn(X, np.ones(12, bool), "2-cnf", learner="improper", holdout=0)
    assert "and 46 more" in str(found)
    assert found.as_json()["hypothesis"]["text"].count("OR") == 66


@pytest.mark.parametrize(
    "flags",
    [
        "--learner proper",
        "--learner winnow",
        "--learner improper --class halfspace",
        "--learner elimination --class 3-term-dnf",
        "--learner perceptron --class box",
        "--learner halving --class halfspace",
        "--learner halving --holdout 1",
        "--learner halving --holdout 0.99",
        "--learner halving --delta 2",
        "--learner halving --seed -1",
        "--learner perceptron --passes 0",
    ],
)
def test_bad_flags_are_input_errors(flags, capsys):
    assert run(["learn", "example:xor", *flags.split()]) == 2
    assert capsys.readouterr().err.startswith("Error: ")
