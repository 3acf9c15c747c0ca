import itertools
import pickle
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import consistency
from consistency import sklearn as estimator
from consistency.questions.deciding import decide
from consistency.sklearn import ConsistentClassifier


@pytest.fixture
def little_work(monkeypatch):
    """A fiftieth of a second of work under the default limit, so the clock has no say."""
    monkeypatch.setattr(estimator, "WORK_SHARE", 0.002)


@pytest.mark.parametrize("name", ["halfspace", "2-term-dnf"])
def test_check_estimator(name, little_work):
    fault = "scikit-learn 1.6 makes the two tables binary in different ways"
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    excused = dict.fromkeys(checks if sklearn.__version__.startswith("1.6.") else (), fault)
    results = check_estimator(ConsistentClassifier(name), expected_failed_checks=excused, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_pipeline_grid_search_and_pickle(little_work):
    X = np.array(list(itertools.product([0, 3], repeat=2)) * 6)
    y = np.where(X[:, 0] != X[:, 1], "odd", "even")
    pipeline = make_pipeline(StandardScaler(), ConsistentClassifier())
    grid = {"consistentclassifier__concept_class": ["halfspace", "2-term-dnf"]}
    search = pickle.loads(pickle.dumps(GridSearchCV(pipeline, grid, cv=2).fit(X, y)))
    assert search.best_estimator_[-1].concept_class == "2-term-dnf" and (search.predict(X) == y).all()


def test_a_frame_with_text_and_gaps():
    X = pd.DataFrame({"colour": ["red", "red", None, "blue", "red"], "size": [1, 5, 5, 5, None]})
    y = pd.Series(["drop", "keep", "drop", "drop", "drop"], name="fate")
    model = ConsistentClassifier("conjunction").fit(X, y)
    assert model.answer_.verdict == "consistent" and "fate is keep" in str(model.answer_)
    assert model.predict(X).tolist() == y.tolist() and list(model.feature_names_in_) == list(X)
    assert consistency.verify(model.answer_.certificate, X, y).verdict == "consistent"
    with pytest.warns(UserWarning, match="mauve"):
        model.predict(X.assign(colour="mauve"))
    rows = X.to_numpy().tolist()
    assert ConsistentClassifier("conjunction").fit(rows, y).predict(rows).tolist() == y.tolist()


@pytest.mark.parametrize("labels", [("NA", "EU"), ("a", "A"), ("a,b", "a"), (1, -1), (0, 1), (False, True)])
def test_any_two_labels_and_either_as_positive(labels):
    X, y = [[2], [3], [4]], [labels[1], labels[0], labels[1]]
    model = ConsistentClassifier("box", positive=labels[0], on_inconsistent="raise").fit(X, y)
    assert model.predict(X).tolist() == y


def test_when_nothing_fits():
    X, y = [[1], [2], [3], [4], [5], [6], [7]], [0, 1, 0, 0, 1, 1, 1]
    answer = ConsistentClassifier("halfspace").fit(X, y).answer_
    assert (answer.verdict, answer.drop_rows, answer.optimal) == ("inconsistent", [1], True)
    with pytest.raises(ValueError, match="No halfspace fits"):
        ConsistentClassifier("halfspace", on_inconsistent="raise").fit(X, y)


def test_more_labels_need_one_against_the_rest():
    X, y = [[2], [3], [4]], ["a", "b", "c"]
    with pytest.raises(ValueError, match="OneVsRestClassifier"):
        ConsistentClassifier("box").fit(X, y)
    assert OneVsRestClassifier(ConsistentClassifier("box")).fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("name", ["halfspace", "3-term-dnf", "2-decision-list"])
def test_the_same_seed_gives_the_same_rule_on_a_slower_clock(name, little_work, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 4, (150, 5)), rng.integers(0, 2, 150)
    first = ConsistentClassifier(name, random_state=3).fit(X, y)
    monkeypatch.setattr(time, "monotonic", lambda clock=time.monotonic: 3 * clock())
    second = ConsistentClassifier(name, random_state=3).fit(X, y)
    assert not first.answer_.optimal and first.hypothesis_ == second.hypothesis_


def test_the_backstop_warns(monkeypatch):
    def slow_decide(*arguments):
        monkeypatch.setattr(time, "monotonic", lambda clock=time.monotonic: clock() + 60)
        return decide(*arguments)

    monkeypatch.setattr(estimator, "decide", slow_decide)
    with pytest.warns(ConvergenceWarning):
        assert ConsistentClassifier("box", time_limit=100).fit([[2], [3]], [0, 1]).score([[3]], [1]) == 1


def test_estimators_pickled_by_a_release_still_open():
    """Never regenerate this file."""
    models = pickle.loads((Path(__file__).parent / "saved" / "estimators-693935e.pickle").read_bytes())
    X = pd.DataFrame({"age": [30, 65], "city": ["Oslo", "Bern"], "owner": ["yes", "no"]})
    for name in ("3-term-dnf", "2-cnf", "halfspace", "1-decision-list"):
        assert models[name].predict(X).tolist() == ["no", "yes"]
    assert models["monotone-conjunction"].predict(X).tolist() == ["yes", "no"]
    assert models["parity"].predict([[0, 1], [1, 1]]).tolist() == [1, 0]
    assert models["box"].predict([[1, 0], [1, 1]]).tolist() == [1, 0]
    assert models["3-term-dnf"].hypothesis_.to_sql() == "(`age` >= 40) IS TRUE"
    for name, model in models.items():
        answer = model.answer_
        assert consistency.verify(answer.certificate, answer.sample).concept_class == name
        assert "Verified exactly" in str(answer)


@pytest.mark.filterwarnings("ignore")
def test_estimators_with_weights_and_all_labels_predict_as_they_did():
    """Never regenerate this file. It has each model, and what the release predicted on the new rows."""
    saved = pickle.loads((Path(__file__).parent / "saved" / "estimators-22057b0.pickle").read_bytes())
    new = pd.read_csv(Path(__file__).parents[1] / "verifier" / "saved" / "orders-new.csv")
    for model, predicted in saved.values():
        assert model.predict(new).tolist() == predicted
        assert consistency.verify(model.answer_.certificate, model.answer_.sample)
        assert pickle.loads(pickle.dumps(model)).predict(new).tolist() == predicted
    text = "(amount > 20000 OR amount is missing) AND (region ≠ west OR region is missing)"
    assert str(saved["2-dnf"][0].hypothesis_) == text


@pytest.mark.filterwarnings("ignore")
def test_estimators_pickled_without_their_table_still_open():
    """Never regenerate this file."""
    saved = pickle.loads((Path(__file__).parent / "saved" / "estimators-0.2.0.pickle").read_bytes())
    new = pd.read_csv(Path(__file__).parents[1] / "verifier" / "saved" / "orders-new.csv")
    for model, predicted, chances in saved.values():
        assert (model.predict(new).tolist(), model.predict_proba(new).tolist()) == (predicted, chances)
        assert str(model.answer_)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("as_array", [False, True])
def test_auto_fits_the_rule_of_an_audit_and_keeps_it_in_a_pickle(as_array):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"id": range(500), "debt": rng.integers(1, 999, 500), "income": rng.integers(1, 999, 500)}
    )
    y = np.where((X.debt > 3 * X.income) ^ (X.id % 100 == 0), "bad", "good")
    X = X.to_numpy() if as_array else X
    model = pickle.loads(pickle.dumps(ConsistentClassifier("auto").fit(X, y)))
    assert str(model.hypothesis_) == str(consistency.audit(X, y).hypothesis) and "/" in str(model.hypothesis_)
    assert (model.predict(X) != y).sum() == model.answer_.errors == 5 and model.answer_.sample is None
    assert "NEAR" in str(model.answer_) and consistency.verify(model.answer_.certificate, X, y).upper == 5


@pytest.mark.parametrize("name", ["2-term-1-dnf", "2-clause-1-cnf", "2-step-list", "auto"])
def test_probabilities_are_each_terms_smoothed_rate(name):
    x = np.repeat([0, 1, 2], 100)
    y = (x != 1) ^ np.isin(np.arange(300), [0, 1, 2, 100, 200])
    y = ~y if "cnf" in name else y
    model = ConsistentClassifier(name, time_limit=2).fit(pd.DataFrame({"a": x == 0, "b": x == 2}), y)
    new = pd.DataFrame({"a": [True, False, False], "b": [False, False, True]})
    chances = model.predict_proba(new)
    assert (model.classes_[chances.argmax(axis=1)] == model.predict(new)).all()
    assert np.allclose(chances.sum(axis=1), 1)
    by_term, as_one_term = np.array([4, 2, 2]) / 102, np.array([5 / 202, 2 / 102, 5 / 202])
    assert chances.min(axis=1) == pytest.approx(by_term if name.endswith("nf") else as_one_term)
