import pickle

import numpy as np
import pandas as pd
import pytest

import ridgefn as rf

X = np.random.default_rng(0).uniform([0, 1, 2], [6, 3, 10], (80, 3))
Y = (X[:, 0] + X[:, 2]) ** 2
G = np.outer(2 * np.sqrt(Y), [1, 0, 1])
BOUNDS = {"a": (0, 6), "b": (1, 3), "c": (2, 10)}


def test_gradients_agree_with_numpy():
    gradients = np.random.default_rng(1).integers(-9, 9, (30, 4)) * [100, 10, 1, 1]
    fit = rf.from_gradients(gradients, rank=2)
    _, values, rows = np.linalg.svd(gradients)
    np.testing.assert_allclose(np.abs(fit.directions), np.abs(rows[:2]), atol=1e-9)
    np.testing.assert_allclose(fit.eigenvalues[:2], values[:2] ** 2 / 30)


def test_a_slowly_falling_spectrum_is_cut_at_its_gap_unless_a_tolerance_is_given():
    gradients = np.random.default_rng(1).standard_normal((200, 8)) * [10, 8, 1, 1, 1, 1, 1, 1]
    assert rf.from_gradients(gradients).rank == 2
    assert rf.from_gradients(gradients, tolerance=1e-3).rank == 8


def test_frames_name_the_inputs_or_are_matched_to_the_bounds():
    points, gradients = (pd.DataFrame(table, columns=list(BOUNDS)) for table in (X, G))
    assert rf.from_samples(points, pd.Series(Y)).names == rf.from_gradients(gradients).names
    for fit in [
        rf.from_gradients(gradients, list(BOUNDS.values())),
        rf.from_gradients(gradients[["c", "a", "b"]], BOUNDS),
        rf.from_gradients(G.tolist(), list(BOUNDS.values()), names=iter(BOUNDS)),
        rf.from_samples(points[["c", "a", "b"]], pd.DataFrame(Y), 1, BOUNDS),
    ]:
        assert (fit.names, fit.verdict, fit.queries) == (["a", "b", "c"], "good", 0)
        np.testing.assert_allclose(fit.directions, [[0.6, 0, 0.8]], atol=1e-6)


def test_samples_predict_without_their_missing_rows():
    frame = pd.DataFrame(X).astype("Float64")
    frame.iloc[3, 0] = pd.NA
    fit = rf.from_samples(frame, [None, *Y[1:]])
    np.testing.assert_allclose(fit.predict(X[10:20]), Y[10:20], rtol=1e-5)
    assert rf.from_samples(X, Y, max_degree=1).verdict != "good"


def test_log_scales_need_the_points():
    points = 2 ** np.random.default_rng(2).uniform(0, [3, 4], (40, 2))
    options = {"bounds": [(1, 8), (1, 16)], "log_scales": True}
    fit = rf.from_gradients(points[:, ::-1], points=points, **options)
    np.testing.assert_allclose(fit.directions, [[0.6, 0.8]])
    with pytest.raises(ValueError, match="points"):
        rf.from_gradients(points[:, ::-1], **options)


def test_intervals_hold_the_truth_and_survive_pickling(fit):
    # For t = 0.6 u + 0.8 v, the mean of (1 + 0.9 t^2)^2.
    truth = 1 + 1.8 / 3 + 0.81 * ((0.6**4 + 0.8**4) / 5 + 6 * 0.48**2 / 9)
    leading = fit.bootstrap().eigenvalues[0]
    assert 0.7 * truth < leading.lower < truth < leading.upper < 1.3 * truth
    for original in [fit, rf.from_gradients(G), rf.from_samples(X, Y)]:
        copy = pickle.loads(pickle.dumps(original))
        # A copy's arrays may be in another memory order, and so round differently.
        expected = original.bootstrap(40).eigenvalues[0]
        assert copy.bootstrap(40).eigenvalues[0] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("call", "text"),
    [
        (lambda: rf.from_samples(X, Y[1:]), "expected 80"),
        (lambda: rf.from_samples(X, X), "each output on its own"),
        (lambda: rf.from_samples(Y, Y), "two dimensions"),
        (lambda: rf.from_samples(X, Y, rank=4), "rank is 4"),
        (lambda: rf.from_samples(X, Y, log_scales=True), "needs bounds"),
        (lambda: rf.from_samples(X[:, :0], Y), "number of columns"),
        (lambda: rf.from_gradients(G[:0]), "rows"),
        (lambda: rf.from_gradients(G, [(0, 1)]), "expected 1 columns"),
        (lambda: rf.from_gradients(G).bootstrap(1), "replicates"),
    ],
)
def test_bad_tables(call, text):
    with pytest.raises(ValueError, match=text):
        call()
