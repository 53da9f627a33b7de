import numpy as np
import pandas as pd
import pytest
import scipy.optimize
from SALib import ProblemSpec

import ridgefn as rf

PAIRS, NAMES = [(0, 6), (1, 3), (2, 10)], ["a", "b", "c"]
PROBLEM = {"num_vars": 3, "names": NAMES, "bounds": PAIRS}
NUMBERED = ["x0", "x1", "x2"]


@pytest.mark.parametrize(
    ("bounds", "names"),
    [
        (PAIRS, NUMBERED),
        (np.array(PAIRS), NUMBERED),
        (np.asfortranarray(PAIRS, dtype=np.float32), NUMBERED),
        (np.array(PAIRS, dtype=">f8"), NUMBERED),
        (zip([0, 1, 2], [6, 3, 10], strict=True), NUMBERED),
        (scipy.optimize.Bounds([0, 1, 2], [6, 3, 10]), NUMBERED),
        (PROBLEM, NAMES),
        (ProblemSpec(PROBLEM), NAMES),
        (dict(zip(NAMES, PAIRS, strict=True)), NAMES),
        (pd.DataFrame(PAIRS, index=NAMES, columns=["from", "to"]), NAMES),
        (pd.DataFrame(np.transpose(PAIRS), columns=NAMES), NAMES),
    ],
)
def test_every_form_gives_the_same_box(bounds, names):
    fit = rf.learn(lambda x: x[0] + x[2], bounds)
    np.testing.assert_allclose(fit.directions, [[0.6, 0, 0.8]], atol=1e-5)
    assert fit.names == names


def test_a_square_frame_is_read_by_its_labels():
    by_row = pd.DataFrame([(0, 6), (2, 10)], index=["a", "c"], columns=["Lower", "Upper"])
    for frame in [by_row, by_row.T, by_row.T.reset_index(drop=True)]:
        fit = rf.learn(np.sum, frame)
        np.testing.assert_allclose(fit.directions, [[0.6, 0.8]], atol=1e-5)
        assert fit.names == ["a", "c"]
    with pytest.raises(ValueError, match="label one axis"):
        rf.learn(np.sum, by_row.set_axis(["p", "q"], axis=1))


@pytest.mark.parametrize("log_scales", [True, ["a", "b"], [0, 1], np.array([True, True]), None])
def test_a_product_is_a_ridge_on_log_scales(log_scales):
    problem = {"num_vars": 2, "names": ["a", "b"], "bounds": [(1, 2**3), (1, 2**4)]}
    if log_scales is None:
        problem["dists"], log_scales = ["logunif"] * 2, False
    fit = rf.learn(np.prod, problem, log_scales=log_scales)
    np.testing.assert_allclose(fit.directions, [[0.6, 0.8]], atol=1e-4)


def test_a_ball_holds_the_calls():
    radii = []

    def f(x):
        radii.append(np.linalg.norm(x))
        return x[4]

    fit = rf.learn(f, rf.Ball(30, radius=5))
    np.testing.assert_allclose(fit.directions, np.eye(30)[[4]], atol=1e-6)
    assert 4 < max(radii) <= 5.5


@pytest.mark.parametrize(
    ("bounds", "log_scales", "text"),
    [
        ((0, 1), False, "pair for each input"),
        (10, False, "pair for each input"),
        ([], False, "pair for each input"),
        (np.zeros((0, 2)), False, "number of inputs"),
        ([(0, 1), (0, 1, 2)], False, "rows of one length"),
        ([(1, 0)], False, "bound"),
        ([(0, None)], False, "bound"),
        ([(0, np.inf)], False, "bound"),
        (rf.Ball(0), False, "number of inputs"),
        (rf.Ball(10**12), False, "limit"),
        (rf.Ball(3), True, "only a box"),
        (PROBLEM | {"dists": ["unif", "norm", "unif"]}, False, "'norm'"),
        (PROBLEM | {"num_vars": 4}, False, "num_vars"),
        (PROBLEM, "a", "log"),
        (PROBLEM, "z", "no input has that name"),
        (PROBLEM, [3], "only 3 inputs"),
        (PROBLEM, [True], "3 flags"),
    ],
)
def test_bad_bounds(bounds, log_scales, text):
    with pytest.raises((TypeError, ValueError), match=text):
        rf.learn(np.sum, bounds, log_scales=log_scales)
