import numpy as np
import pytest
from consistency_benchmarks import pac, pac_trials
from consistency_benchmarks.pac_trials import DELTA, Trials, failure_bound, promised_rows
from consistency_benchmarks.records import Record
from matplotlib.figure import Figure


def failure_rate(run, trials, rows, **more):
    return run(Trials(0, trials, rows, **more), 60).numbers["failures"] / trials


@pytest.mark.parametrize(
    ("group", "run"), [("conjunctions", pac_trials.conjunctions), ("rectangles", pac_trials.rectangles)]
)
def test_the_bounds_n_is_enough_and_a_tenth_of_it_is_not(group, run):
    n = promised_rows(group)
    assert failure_rate(run, 100, n) <= DELTA
    assert failure_rate(run, 40, n // 10) > 0.5


def test_the_conversion_fails_no_more_often_than_delta():
    assert failure_rate(pac_trials.conversion, 100, 0, delta=DELTA) <= DELTA


@pytest.mark.parametrize("group", ["conjunctions", "rectangles", "term-dnf", "conversion"])
def test_each_curve_crosses_delta_at_the_bounds_n(group):
    n = promised_rows(group)
    assert failure_bound(group, n) <= DELTA < failure_bound(group, n - 10)


def test_a_rectangles_exact_risk_is_what_fresh_points_show():
    numbers = pac_trials.one_rectangle(Trials(0, rows=30), 60).numbers
    points = np.random.default_rng(1).random((50_000, 2))
    inside = [
        ((sides[:, 0] <= points) & (points <= sides[:, 1])).all(axis=1)
        for sides in (pac_trials.TARGET, np.reshape(numbers["box"], (2, 2)))
    ]
    assert numbers["risk"] == pytest.approx((inside[0] != inside[1]).mean(), abs=0.01)


def test_the_parts_of_the_risk_under_noise():
    few, many = (pac_trials.noisy_labels(Trials(0, 5, rows), 60).numbers for rows in (10, 400))
    # The best conjunction is the first term. It misses the 3/4 × 1/8 of the cube that only the second takes.
    assert few["approximation"] == many["approximation"] == pytest.approx(0.8 * 3 / 32)
    assert 0 <= many["worst_estimation"] < few["estimation"]
    assert many["worst_estimation"] <= many["bound"]


def test_every_plot_draws_from_all_some_or_no_records():
    suite, records = pac.suite(False, None), []
    for run in suite.runs():
        parameters = {**run.instance.parameters, "trials": 1}
        numbers = run.method.run(run.instance.make(run.seed, **parameters), 60).numbers
        names = {"suite": run.suite, "group": run.group, "instance": run.instance.name}
        rest = {"method": run.method.name, "seed": 0, "time_limit": 60, "status": "ok"}
        records.append(Record(key=run.key, numbers=numbers, parameters=parameters, **names, **rest))
    for chosen, panels in [(records, [4, 2, 1]), (records[:1], [1, 0, 0]), ([], [0, 0, 0])]:
        figures = [Figure() for _ in suite.plots]
        for plot, figure in zip(suite.plots, figures, strict=True):
            plot.draw(figure, chosen)
        assert [len(figure.axes) for figure in figures] == panels
    assert len(suite.findings(records)) == 5
