"""Labels mean the same in pandas, polars and Arrow."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib import pyplot

import ridgefn as rf

BOUNDS = {"a": (0, 6), "b": (1, 3), "c": (2, 10)}
X = np.random.default_rng(0).uniform([0, 1, 2], [6, 3, 10], (80, 3))
Y = (X[:, 0] + X[:, 2]) ** 2
G = np.outer(2 * np.sqrt(Y), [1, 0, 1])
DIRECTIONS = [[0.6, 0, 0.8]]
SHUFFLE = np.random.default_rng(1).permutation(len(X))
LIBRARIES = {
    "pandas": pd.DataFrame,
    "pandas, nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "polars": pl.DataFrame,
    "polars, lazy": pl.LazyFrame,
    "arrow": pa.table,
    "arrow, batch": pa.record_batch,
}


def f(x):
    return (x[0] + x[2]) ** 2


@pytest.fixture(params=LIBRARIES)
def frame(request):
    return LIBRARIES[request.param]


@pytest.fixture(scope="module")
def named():
    return rf.learn(f, BOUNDS)


@pytest.fixture(scope="module")
def unnamed():
    return rf.learn(f, list(BOUNDS.values()))


def rotated(table, labels="abc"):
    """The columns of `table` under their labels, with the last one first."""
    return {labels[place]: table[:, place] for place in (2, 0, 1)}


def box_of(bounds, **options):
    """Each input's range, to the nearest whole numbers, as f sees it."""
    seen = []
    fit = rf.algorithm_1(lambda x: seen.append(x) or x[0], bounds, 300, 1, **options)
    ranges = np.round([np.min(seen, 0), np.max(seen, 0)]).T
    return dict(zip(fit.names, map(tuple, ranges), strict=True))


def test_a_model_matches_columns_by_label(named, frame):
    table = frame({"note": ["run"] * len(X)} | rotated(X))
    for method in [named.predict, named.gradients, named.coordinates, named.extrapolates]:
        np.testing.assert_allclose(method(table), method(X), atol=1e-9)
    np.testing.assert_allclose(named.predict(table, return_std=True)[0], Y, rtol=1e-2)
    np.testing.assert_allclose(named.predict(table, f), Y, rtol=1e-3)
    with pytest.raises(ValueError, match="X has no column 'a'"):
        named.predict(frame(rotated(X, "zbc")))


def test_the_fields_of_a_struct_are_columns(named):
    for series in [pl.DataFrame(rotated(X)).to_struct(), pa.table(rotated(X)).to_struct_array()]:
        np.testing.assert_allclose(named.predict(series), named.predict(X))


def test_tables_name_the_inputs_or_are_matched_to_them(frame):
    points, gradients, values = frame(rotated(X)), frame(rotated(G)), frame({"y": Y})
    assert rf.from_gradients(gradients).names == ["c", "a", "b"]
    pairs = list(BOUNDS.values())
    for fit in [
        rf.from_samples(points, values, 1, BOUNDS),
        rf.from_samples(points, Y, 1, pairs, names=list(BOUNDS)),
        rf.from_samples(points, Y, 1, BOUNDS, names=["p", "q", "r"]),
        rf.from_gradients(gradients, BOUNDS, points=points),
        rf.from_gradients(frame(dict(zip("uvw", G.T, strict=True))), pairs, names=list(BOUNDS)),
    ]:
        np.testing.assert_allclose(fit.directions, DIRECTIONS, atol=1e-4)


def test_runs_are_matched_by_label(frame):
    fit = rf.learn(f, BOUNDS, budget=10, runs=(frame(rotated(X)), frame({"y": Y})))
    np.testing.assert_array_equal(fit.runs.x[: len(X)], X)


def test_missing_entries_and_text_are_reported_by_name(named, frame):
    with pytest.raises(ValueError, match=r'input "a" at points\[1, 0\] is NaN'):
        named.predict(frame({"c": [3, 4], "b": [2, 2], "a": [1, None]}))
    with pytest.raises(TypeError, match="column 'b' of X must hold real numbers"):
        named.predict(frame({"c": [3.0], "b": ["two"], "a": [1.0]}))


def test_repeated_labels_are_refused(named):
    labels = ["a", "b", "c", "a"]
    for table in [
        pd.DataFrame([[1, 2, 3, 4]], columns=labels),
        pd.Series([1, 2, 3, 4], labels),
        pa.table([[1], [2], [3], [4]], names=labels),
    ]:
        with pytest.raises(ValueError, match="X has a repeated"):
            named.predict(table)


@pytest.mark.parametrize("labels", [(30, 10, 20), (1, 2, 3), (2, 0, 1)])
def test_integer_labels_are_names(labels):
    table = pd.DataFrame(X, columns=labels)
    fit = rf.from_samples(table, Y, 1, dict(zip(labels, BOUNDS.values(), strict=True)))
    assert fit.names == rf.from_samples(table, Y, 1).names == [str(label) for label in labels]
    for other in [table.iloc[:, ::-1], table.sort_index(axis=1), pa.table(table.iloc[:, ::-1])]:
        np.testing.assert_allclose(fit.predict(other), Y, rtol=1e-4)
    assert fit.predict(table.iloc[0, ::-1]) == pytest.approx(Y[0], rel=1e-4)
    with pytest.raises(ValueError, match="no column"):
        fit.predict(table.set_axis([7, 8, 9], axis=1))


def test_inputs_with_no_names_are_known_by_their_numbers(unnamed):
    for table in [
        pd.DataFrame(X)[[2, 0, 1]],
        pl.DataFrame(X).select("column_2", "column_0", "column_1"),
        pa.table(rotated(X, "012")),
        pl.DataFrame(rotated(X, unnamed.names)),
        pd.DataFrame(X, columns=["z", "y", "x"]),
    ]:
        np.testing.assert_allclose(unnamed.predict(table), unnamed.predict(X))


def test_columns_that_are_only_numbered_are_taken_in_order(named):
    for table in [pd.DataFrame(X), pd.DataFrame(X, columns=[1, 2, 3]), pl.DataFrame(X)]:
        np.testing.assert_allclose(named.predict(table), named.predict(X))
    for point in [pd.Series(X[0]), pl.Series(X[0]), pa.chunked_array([X[0]]), pa.array(X[0])]:
        assert named.predict(point) == pytest.approx(named.predict(X[0]))
    with pytest.raises(ValueError, match="no column 'a'"):
        named.predict(pd.DataFrame(X)[[2, 0, 1]])


@pytest.mark.parametrize("index", [None, [f"run {row}" for row in range(len(X))], SHUFFLE + 100])
def test_rows_are_matched_by_label(named, index):
    points = pd.DataFrame(X, index, list(BOUNDS))
    values = pd.Series(Y, index).iloc[SHUFFLE]
    for y in [values, values.to_frame()]:
        fit = rf.from_samples(points, y, 1, BOUNDS)
        np.testing.assert_allclose(fit.directions, DIRECTIONS, atol=1e-4)
    fit = rf.learn(f, BOUNDS, budget=10, runs=(points, values))
    np.testing.assert_array_equal(fit.runs.y[: len(X)], Y)
    figure = named.plot(points, values)
    np.testing.assert_array_equal(figure.axes[-1].collections[0].get_offsets()[:, 1], Y)
    pyplot.close(figure)


def test_points_are_matched_to_gradients_in_rows_and_columns():
    points = pd.DataFrame(2 ** np.random.default_rng(2).uniform(0, [3, 4], (80, 2)))
    gradients = pd.DataFrame({0: points[1], 1: points[0]})
    options = {"bounds": [(1, 8), (1, 16)], "log_scales": True}
    for names in [None, ["p", "q"]]:
        fit = rf.from_gradients(
            gradients, points=points.iloc[SHUFFLE, ::-1], names=names, **options
        )
        np.testing.assert_allclose(fit.directions, [[0.6, 0.8]])


def test_rows_that_cannot_be_matched_are_refused():
    points, repeats = pd.DataFrame(X), np.arange(len(X)) // 2
    with pytest.raises(ValueError, match="y has no row 0, which X has"):
        rf.from_samples(points, pd.Series(Y, SHUFFLE + 1))
    with pytest.raises(ValueError, match="repeats"):
        rf.from_samples(points, pd.Series(Y, repeats))
    with pytest.raises(ValueError, match="expected 80"):
        rf.from_samples(points, pd.Series(Y)[1:])
    assert rf.from_samples(points.set_axis(repeats), pd.Series(Y, repeats), 1).verdict == "good"


@pytest.mark.parametrize(
    "limits", [("lower_bound", "upper_bound"), ("Min", "Max"), ("lo", "hi"), ("LB", "UB")]
)
def test_limits_are_found_by_their_labels(frame, limits):
    columns = {limits[1]: [10, 20], limits[0]: [0, 1]}
    assert box_of(frame(columns)) == {"x0": (0, 10), "x1": (1, 20)}
    assert box_of(frame({"input": ["p", "q"]} | columns)) == {"p": (0, 10), "q": (1, 20)}
    by_column = frame({"limit": list(limits[::-1]), "p": [10, 0], "q": [20, 1]})
    assert box_of(by_column) == {"p": (0, 10), "q": (1, 20)}


def test_bounds_with_no_labels_for_the_limits_are_read_by_their_shape(frame):
    assert box_of(frame({name: list(pair) for name, pair in BOUNDS.items()})) == BOUNDS
    assert box_of(frame({"name": list(BOUNDS), "from": [0, 1, 2], "to": [6, 3, 10]})) == BOUNDS


@pytest.mark.parametrize("labels", [("from", "to"), ("a", "b"), ("untere", "obere")])
def test_a_square_frame_that_makes_a_box_either_way_is_refused(frame, labels):
    square = frame(dict(zip(labels, [[0, 1], [10, 20]], strict=True)))
    with pytest.raises(ValueError, match="could be inputs or limits"):
        box_of(square)
    assert box_of(square, names=labels) == dict(zip(labels, [(0, 1), (10, 20)], strict=True))


def test_a_square_frame_that_makes_a_box_one_way_is_read(frame):
    assert box_of(frame({"p": [0, 9], "q": [1, 5]})) == {"p": (0, 9), "q": (1, 5)}


def test_a_third_column_beside_the_limits_is_not_an_input(frame):
    with pytest.raises(ValueError, match="keep only the two limits"):
        box_of(frame({"lower": [0, 1], "upper": [10, 20], "nominal": [5, 6]}))


def test_the_index_of_bounds_names_the_inputs():
    bounds = pd.DataFrame({"lower": [0, 1], "upper": [10, 20]}, index=[7, 3])
    for form in [bounds, bounds.T, bounds.T[::-1]]:
        assert box_of(form) == {"7": (0, 10), "3": (1, 20)}
    limits = SimpleNamespace(lb=bounds["lower"], ub=bounds["upper"][::-1])
    assert box_of(limits) == {"x0": (0, 10), "x1": (1, 20)}
