import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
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
    for frame in [by_row, by_row.T]:
        fit = rf.learn(np.sum, frame)
        np.testing.assert_allclose(fit.directions, [[0.6, 0.8]], atol=1e-5)
        assert fit.names == ["a", "c"]
    for frame in [by_row.set_axis(["p", "q"], axis=1), by_row.T.reset_index(drop=True)]:
        with pytest.raises(ValueError, match="label one axis"):
            rf.learn(np.sum, frame)


@pytest.mark.parametrize("log_scales", [True, ["a", "b"], [0, 1], np.array([True, True]), None])
def test_a_product_is_a_ridge_on_log_scales(log_scales):
    problem = {"num_vars": 2, "names": ["a", "b"], "bounds": [(1, 2**3), (1, 2**4)]}
    if log_scales is None:
        problem["dists"], log_scales = ["logunif"] * 2, False
    fit = rf.learn(np.prod, problem, log_scales=log_scales)
    np.testing.assert_allclose(fit.directions, [[0.6, 0.8]], atol=1e-4)


def on_log_scales(bounds, log_scales):
    """The inputs, each from 1 to 1e4, whose values are mostly low."""
    seen = []
    rf.algorithm_1(lambda x: seen.append(x) or x[0], bounds, 100, 1, log_scales=log_scales)
    return np.flatnonzero(np.median(seen, 0) < 1000).tolist()


FLAGS = [1, 0, 0, 1, 0]


@pytest.mark.parametrize(
    "log_scales",
    [
        FLAGS,
        np.array(FLAGS, dtype=float),
        [True, 0, 0, 1, False],
        pl.Series(FLAGS),
        pa.chunked_array([FLAGS]),
        pa.array(FLAGS).cast(pa.bool_()),
        pd.Series(FLAGS, list("abcde"))[::-1],
        pd.Series(FLAGS, list("abcde"), dtype="boolean").sort_values(),
        {"d": True, "b": False, "a": 1},
        pl.Series(["d", "a"]),
        [3, 0],
    ],
)
def test_every_form_of_log_scales_picks_the_same_inputs(log_scales):
    assert on_log_scales(dict.fromkeys("abcde", (1, 1e4)), log_scales) == [0, 3]


def test_zeros_and_ones_are_indices_only_if_they_can_be():
    wide = [(1, 1e4)]
    assert on_log_scales(wide * 3, [1, 0]) == [0, 1]
    assert on_log_scales(wide * 3, [1]) == [1]
    assert on_log_scales(wide * 3, [0, 0, 0]) == []
    assert on_log_scales(wide * 2, [1, 1]) == [0, 1]
    assert on_log_scales(wide, [1]) == [0]
    with pytest.raises(ValueError, match="flags or indices"):
        on_log_scales(wide * 2, [1, 0])


def test_log_scales_take_integer_labels():
    assert on_log_scales(dict.fromkeys([30, 10, 20], (1, 1e4)), [10]) == [1]
    with pytest.raises(ValueError, match="index of one input and the label of another"):
        on_log_scales(dict.fromkeys([1, 2, 3], (1, 1e4)), [2])


@pytest.mark.parametrize("pair", [(5518.1, 5408.9), (0, np.inf), (-1, 1), (0, 1, 2), "wide"])
def test_a_bad_range_is_reported_by_name(pair):
    with pytest.raises((TypeError, ValueError), match='the range of input "load"'):
        rf.learn(np.sum, {"width": (1, 2), "load": pair}, log_scales=True)


def test_names_from_any_source_are_in_errors():
    pairs, names = [(1, 2), (2, 1)], ["width", "load"]
    table = pd.DataFrame(np.ones((9, 2)), columns=names)
    for call in [
        lambda: rf.learn(np.sum, pairs, names=names),
        lambda: rf.learn(np.sum, {"names": names, "bounds": pairs}),
        lambda: rf.learn(np.sum, {"names": names, "bounds": pairs, "dists": ["unif", "norm"]}),
        lambda: rf.learn(np.sum, pd.DataFrame(pairs, names)),
        lambda: rf.from_gradients(table, pairs),
    ]:
        with pytest.raises(ValueError, match='input "load"'):
            call()


def test_a_bad_point_is_reported_by_the_name_of_its_input():
    fit = rf.learn(np.prod, {"width": (1, 2), "load": (1, 2)}, log_scales=True)
    with pytest.raises(ValueError, match=r'input "load" at points\[0, 1\] is inf'):
        fit.predict([1.5, np.inf])
    with pytest.raises(ValueError, match='outside the domain in input "load"'):
        fit.predict([1.5, 3], np.prod)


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
        (PROBLEM, [0, 1, 1, 0], "3 flags"),
        (PROBLEM, {"b": "log"}, "True or False"),
    ],
)
def test_bad_bounds(bounds, log_scales, text):
    with pytest.raises((TypeError, ValueError), match=text):
        rf.learn(np.sum, bounds, log_scales=log_scales)
