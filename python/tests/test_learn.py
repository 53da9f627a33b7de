import inspect
import math
import pickle
import traceback
from fractions import Fraction

import numpy as np
import pytest
from functions import BOUNDS, DIM, DIRECTION, POINTS, Counted, assert_same, records, ridge
from matplotlib import pyplot

import ridgefn as rf
from ridgefn import _learn


def test_finds_a_planted_ridge(fit):
    assert fit.verdict == "good"
    np.testing.assert_allclose(fit.directions, [DIRECTION], atol=1e-4)
    np.testing.assert_allclose(fit.predict(POINTS), ridge(POINTS), atol=0.02)
    np.testing.assert_allclose(fit.activity, fit.eigenvalues[0] * DIRECTION**2, atol=1e-3)
    assert [name for name, _ in fit.ranked_inputs] == ["x17", "x3"]
    assert fit.unexplained < 1e-3


def test_counts_every_call_and_keeps_to_the_budget():
    f = Counted()
    fit = rf.learn(f, BOUNDS, budget=5e1, seed=np.int64(7))
    assert f.calls == fit.queries == sum(fit.queries_by_phase.values()) <= 50
    assert (fit.verdict, fit.seed) == ("unconfirmed", 7)


@pytest.mark.parametrize(
    "wrap", [float, np.array, np.atleast_1d, np.atleast_2d, np.longdouble, Fraction, lambda v: [v]]
)
def test_any_single_number_may_be_returned(fit, wrap):
    assert_same(rf.learn(lambda x: wrap(ridge(x)), BOUNDS), fit)


def test_low_precision_values():
    fit = rf.learn(lambda x: np.float32(ridge(x)), BOUNDS)
    assert rf.subspace_distance(fit.directions, DIRECTION) < 0.01
    assert rf.learn(lambda x: 3, BOUNDS).verdict == "no variation"


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        ((1.0, 2.0), ValueError, "f returned 2 values"),
        ([], ValueError, "f returned 0 values"),
        (None, TypeError, "found None"),
        ("1.5", TypeError, "real numbers"),
        (1j, TypeError, "complex"),
    ],
)
def test_other_returns_are_refused_even_if_exceptions_are_caught(value, error, text):
    with pytest.raises(error, match=text):
        rf.learn(lambda x: value, BOUNDS, catch=Exception)


def test_f_may_keep_and_change_its_argument(fit):
    def spoiling(x):
        value = ridge(x)
        x[:] = 0
        return value

    assert_same(rf.learn(spoiling, BOUNDS), fit)


def test_vectorized(fit):
    shapes = []

    def f(X):
        shapes.append(X.shape)
        return ridge(X)[:, None]

    assert_same(rf.learn(f, BOUNDS, vectorized=True), fit)
    assert len(shapes) == fit.batches
    assert {columns for _, columns in shapes} == {DIM}
    for wrong, text in [(np.sum, "one number for each"), (lambda X: X[0], "40 values for")]:
        with pytest.raises(ValueError, match=text):
            rf.learn(wrong, BOUNDS, vectorized=True)


def test_one_bad_point_does_not_fail_the_rest_of_a_vectorized_call():
    def f(x):
        values, is_bad = ridge(x), np.any(x[..., 0] > 0.8)
        x[:] = 0
        if is_bad:
            raise ArithmeticError("diverged")
        return values

    fit = rf.learn(f, BOUNDS, vectorized=True, catch=ArithmeticError)
    assert fit.failures
    assert_same(fit, rf.learn(f, BOUNDS, catch=ArithmeticError))


@pytest.mark.parametrize("budget", [20, 60, 150])
def test_a_vectorized_f_that_raises_gets_no_more_points_than_the_budget(budget):
    rows = []

    def f(x):
        rows.append(len(np.atleast_2d(x)))
        if np.any(x[..., 0] > 0.5):
            raise ArithmeticError("diverged")
        return ridge(x)

    fit = rf.learn(f, BOUNDS, budget, vectorized=True, catch=ArithmeticError)
    assert fit.failures
    assert sum(rows) == fit.queries <= budget
    assert repr(fit) == repr(rf.learn(f, BOUNDS, budget, catch=ArithmeticError))


def test_a_sum_keeps_its_ridges_without_a_profile():
    fit = rf.learn_sum(lambda x: np.tanh(x[0] + x[1]) + np.sin(x[1]), BOUNDS[:3], profile=False)
    rows = sorted(fit.directions.round(3).tolist())
    assert rows == [[0, 1, 0], [0.707, 0.707, 0]]


def test_every_run_has_the_options_and_defaults_of_learn():
    def defaults(function):
        parameters = inspect.signature(function).parameters.values()
        return {one.name: one.default for one in parameters if one.default is not one.empty}

    assert defaults(rf.learn_sum) == defaults(rf.learn)
    assert defaults(_learn._run) == defaults(rf.learn) | {"decoder": None}
    assert _learn.Options.__annotations__.keys() == defaults(rf.learn).keys() - {"rank"}
    assert rf.learn_sum(ridge, BOUNDS, 30, seed=4).queries <= 30
    with pytest.raises(TypeError, match="cohen has no option 'tol'"):
        rf.cohen(ridge, BOUNDS, 5, tol=0.1)


@pytest.mark.parametrize("how", ["nan", "exception"])
def test_failed_runs_are_worked_around(how):
    def f(x):
        if x[0] > 0.8 and how == "exception":
            raise ZeroDivisionError("diverged")
        return math.nan if x[0] > 0.8 else ridge(x)

    fit = rf.learn(f, BOUNDS, catch=[KeyError, ArithmeticError])
    assert rf.subspace_distance(fit.directions, DIRECTION) < 1e-3
    assert fit.failures[0].point[0] > 0.8
    reason = "it returned NaN" if how == "nan" else "ZeroDivisionError: diverged"
    assert fit.failures[0].reason == reason


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("kind", [OSError, StopIteration, KeyboardInterrupt, SystemExit])
def test_an_exception_ends_the_run_and_the_journal_resumes_it(fit, tmp_path, kind, vectorized):
    journal, f = tmp_path / "runs.jsonl", Counted(5, kind("mine"))
    with pytest.raises(kind) as raised:
        rf.learn(f, BOUNDS, journal=journal, catch=KeyError, vectorized=vectorized)
    assert raised.value is f.exception
    assert traceback.extract_tb(raised.tb)[-1].name == "__call__"
    assert f.calls == 5
    kept, rest = len(records(journal)), Counted()
    assert_same(rf.learn(rest, BOUNDS, journal=str(journal)), fit)
    assert kept >= 4
    assert rest.calls == fit.queries - kept + 1


def test_an_observer_sees_each_call_and_can_stop_or_raise():
    seen = []

    def observer(progress):
        seen.append(progress.queries)
        if progress.queries == 60:
            raise StopIteration

    assert rf.learn(ridge, BOUNDS, progress=observer).verdict == "unconfirmed"
    assert seen == list(range(1, 61))
    with pytest.raises(ZeroDivisionError):
        rf.learn(ridge, BOUNDS, progress=lambda _: 1 / 0)


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"budget": -1}, ValueError, "budget is -1"),
        ({"budget": 0}, ValueError, "budget is 0"),
        ({"budget": 2.5}, ValueError, "budget is 2.5"),
        ({"budget": math.inf}, ValueError, "budget is inf"),
        ({"seed": None}, TypeError, "seed is None"),
        ({"seed": 2**64}, ValueError, "seed is"),
        ({"tolerance": math.nan}, ValueError, "tolerance is NaN"),
        ({"tolerance": "small"}, TypeError, "tolerance is 'small'"),
        ({"min_batch": 2**63}, ValueError, "min_batch"),
        ({"check_points": 3}, ValueError, "check_points is 3"),
        ({"names": ["a"]}, ValueError, "expected 40 names"),
        ({"names": "a" * DIM}, TypeError, "must be a list"),
        ({"executor": 8}, TypeError, "executor is 8"),
        ({"catch": KeyboardInterrupt}, TypeError, "subclasses of Exception"),
        ({"journal": "no/such/folder/runs.jsonl"}, FileNotFoundError, "no/such/folder"),
    ],
)
def test_bad_options_are_refused_before_any_call(options, error, text):
    f = Counted()
    with pytest.raises(error, match=text):
        rf.learn(f, BOUNDS, **options)
    assert f.calls == 0


def test_a_sum_gives_its_ridges_and_its_linear_part():
    ridges = np.zeros((2, DIM))
    ridges[0, [1, 2]], ridges[1, [2, 3]] = (0.6, 0.8), (0.6, 0.8)

    def f(x):
        return np.exp(x @ ridges[0]) + np.sin(2 * x @ ridges[1]) + x[..., 9]

    fit = rf.learn_sum(f, BOUNDS)
    assert fit.verdict == "good"
    np.testing.assert_allclose(sorted(fit.directions, key=np.argmax), ridges, atol=1e-2)
    assert (fit.linear_part.argmax(), fit.quadratic_span.shape) == (9, (0, DIM))
    np.testing.assert_allclose(fit.predict(POINTS), f(POINTS), atol=0.05)
    assert_same(pickle.loads(pickle.dumps(fit)), fit)
    pyplot.close(fit.plot(POINTS, f(POINTS)))


def test_presets_take_the_options_of_learn_with_the_same_defaults():
    assert inspect.signature(rf.learn_sum) == inspect.signature(rf.learn)
    public = list(inspect.signature(rf.learn).parameters.values())[2:]
    shared = inspect.signature(rf._learn._run).parameters
    assert [option.default for option in public] == [shared[o.name].default for o in public]
    names = [option.name for option in public if option.name != "rank"]
    assert names == list(rf._learn.Options.__annotations__)
