"""The model of `learn`, its runs and its report, on a function that is only nearly a ridge."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import ridgefn as rf

DIM = 60
BOUNDS = {f"p{place}": (1.0, 3.0) for place in range(DIM)}
WEIGHTS = 1 / np.arange(1, DIM + 1)
POINTS = np.random.default_rng(5).uniform(1, 3, (1000, DIM))


def f(x):
    return np.exp(0.3 * (x - 2) @ WEIGHTS) + 0.02 * ((x[..., 1:] - 2) * (x[..., :-1] - 2)).sum(-1)


def missed(model):
    return np.mean((model.predict(POINTS) - f(POINTS)) ** 2) / f(POINTS).var()


@pytest.fixture(scope="module")
def fit():
    return rf.learn(f, BOUNDS, budget=120)


def test_the_report_leads_with_an_error_that_is_true(fit):
    fits = [rf.learn(f, BOUNDS, budget=120, seed=seed) for seed in range(20)]
    ranges = [(*each.unexplained_interval, missed(each)) for each in fits]
    assert sum(lower < truth < upper for lower, upper, truth in ranges) >= 17
    assert fit.forecast < fit.unexplained
    assert repr(fit).startswith("explains")
    assert [finding.kind for finding in fit.findings] == ["inaccurate", "budget spent"]


def test_deviations_match_the_errors_and_survive_a_file(fit, tmp_path):
    means, deviations = fit.predict(POINTS, return_std=True)
    assert np.array_equal(means, fit.predict(POINTS))
    assert 0.6 < np.std((means - f(POINTS)) / deviations) < 1.6
    fit.save(tmp_path / "model.json")
    one = rf.load(tmp_path / "model.json").predict(POINTS[3], return_std=True)
    assert one == pytest.approx((means[3], deviations[3]))
    with pytest.raises(ValueError, match="leave out f"):
        fit.predict(POINTS, f, return_std=True)


def test_runs_are_in_the_users_units_and_survive_a_pickle(fit):
    X, y = pickle.loads(pickle.dumps(fit)).runs
    assert X.shape == (120, DIM)
    assert np.array_equal(X, fit.runs.x)
    assert y == pytest.approx(f(X), rel=1e-14)


def test_a_run_goes_on_from_runs_in_any_form(fit):
    more = rf.learn(f, BOUNDS, budget=200, runs=fit.runs)
    assert (more.queries, len(more.runs.y)) == (200, 320)
    assert missed(more) < missed(fit)
    shuffled = pd.DataFrame(fit.runs.x, columns=list(BOUNDS)).iloc[:, ::-1]
    again = rf.learn(f, BOUNDS, budget=200, runs=(shuffled, list(fit.runs.y)))
    assert np.array_equal(again.directions, more.directions)
    backward = dict(reversed(BOUNDS.items()))
    assert rf.learn(lambda x: f(x[::-1]), backward, budget=20, runs=fit.runs).unexplained < 0.1
    with pytest.raises(TypeError, match="a pair"):
        rf.learn(f, BOUNDS, runs=fit.runs.x)


def test_the_rank_can_be_fixed_but_not_for_a_sum():
    assert rf.learn(f, BOUNDS, budget=120, rank=3).directions.shape == (3, DIM)
    with pytest.raises(ValueError, match="not a rank"):
        rf.learn_sum(f, BOUNDS, rank=3)


def test_a_plot_needs_no_data(fit):
    figure = fit.plot()
    weights, summary = figure.axes[1], figure.axes[-1]
    whiskers = weights.collections[0].get_segments()
    assert np.ptp(whiskers[0][:, 0]) == pytest.approx(2 * fit.weight_margins[0, 0])
    dots, curve = summary.collections[0].get_offsets(), summary.lines[0].get_xydata()
    assert np.std(dots[:, 1] - np.interp(dots[:, 0], *curve.T)) < 0.4 * np.std(dots[:, 1])
    pyplot.close(figure)


def test_the_bayesian_decoder_gives_variances():
    phi = np.random.default_rng(0).choice([-1.0, 1.0], (30, DIM))
    solution = rf.decode(phi, phi @ WEIGHTS**2, rf.SparseBayes())
    assert np.linalg.norm(solution.x - WEIGHTS**2) < 3 * np.sqrt(solution.variances.sum()) < 0.05
    assert rf.decode(phi, phi[:, 0]).variances is None
