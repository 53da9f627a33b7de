import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from functions import BOUNDS, DIM, DIRECTION, POINTS, assert_same, ridge
from matplotlib import pyplot

import ridgefn as rf


def test_any_layout_of_points(fit):
    expected = fit.predict(POINTS)
    unaligned = np.frombuffer(b"\0" + POINTS.tobytes(), offset=1).reshape(POINTS.shape)
    for X in [
        POINTS.tolist(),
        np.asfortranarray(POINTS),
        np.repeat(POINTS, 2, axis=1)[:, ::2],
        POINTS[::-1].copy()[::-1],
        POINTS.astype(np.float32),
        np.asfortranarray(POINTS, np.float32),
        POINTS.astype(">f4"),
        unaligned,
        pd.DataFrame(POINTS),
        pd.DataFrame(POINTS, columns=fit.names).iloc[:, ::-1].astype("Float64"),
    ]:
        np.testing.assert_allclose(fit.predict(X), expected, atol=1e-6)
    assert fit.predict(np.zeros((2, DIM), dtype=int)) == pytest.approx([0, 0], abs=0.02)
    assert fit.predict(POINTS[0]) == pytest.approx(expected[0])
    assert fit.predict(POINTS[:0]).shape == (0,)
    assert fit.predict(np.broadcast_to(POINTS[0], (3, DIM))) == pytest.approx([expected[0]] * 3)


def test_frames_are_matched_by_name():
    fit = rf.learn(lambda x: x[0] - 2 * x[1], {"a": (0, 1), "b": (0, 1)})
    fit.names.reverse()
    frame = pd.DataFrame({"note": ["first"], "b": [0.25], "a": [0.75]})
    assert fit.predict(frame) == pytest.approx([0.25])
    assert fit.predict(frame.iloc[0]) == pytest.approx(0.25)
    with pytest.raises(ValueError, match="no column 'a'"):
        fit.predict(frame.rename(columns={"a": "c"}))


@pytest.mark.parametrize(
    "X", [POINTS[:, 1:], POINTS[None], POINTS * np.nan, 1.0, np.ma.masked_all((2, DIM))]
)
def test_bad_points(fit, X):
    with pytest.raises(ValueError, match=r"inputs in each point|shape|finite"):
        fit.predict(X)


def test_gradients_coordinates_and_extrapolation(fit):
    t = POINTS @ DIRECTION
    np.testing.assert_allclose(fit.coordinates(POINTS), t[:, None], atol=1e-4)
    np.testing.assert_allclose(
        fit.gradients(POINTS), np.outer(1 + 0.9 * t**2, DIRECTION), atol=0.05
    )
    assert fit.extrapolates([np.zeros(DIM), np.full(DIM, 2)]).tolist() == [False, True]


def test_without_a_profile_prediction_needs_f():
    fit = rf.learn(ridge, BOUNDS, profile=False)
    with pytest.raises(ValueError, match=r"predict\(X, f\)"):
        fit.predict(POINTS)
    np.testing.assert_allclose(fit.predict(POINTS, ridge), ridge(POINTS), atol=1e-4)


def test_saving_and_pickling(fit, tmp_path):
    assert_same(pickle.loads(pickle.dumps(fit)), fit)
    fit.save(tmp_path / "model.json")
    model = pickle.loads(pickle.dumps(rf.load(tmp_path / "model.json")))
    np.testing.assert_array_equal(model.predict(POINTS), fit.predict(POINTS))
    assert repr(model) == "<ridgefn.Model of rank 1 in 40 inputs, with a profile>"


@pytest.mark.parametrize("f", [lambda x: np.nan, lambda x: 1, lambda x: 1e300 * x[0]])
def test_odd_fits_pickle_and_plot(f):
    fit = rf.learn(f, BOUNDS)
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)
    figure = fit.plot()
    assert len(figure.axes) == 1 + fit.rank + (fit.rank > 0)
    pyplot.close(figure)


def test_reads_the_model_file_of_the_rust_tests(tmp_path):
    original = Path(__file__).parents[2] / "tests/fixtures/model.json"
    model = rf.load(original)
    assert model.eigenvalues.tolist() == [1.5, 0.25]
    model.save(tmp_path / "again.json")
    old, new = (
        json.loads(path.read_text())["model"] for path in (original, tmp_path / "again.json")
    )
    assert (new["domain"], new["profile"]) == (old["domain"], old["profile"])
    assert new["subspace"]["basis"] == old["subspace"]["basis"]


def test_bad_files(tmp_path):
    with pytest.raises(FileNotFoundError):
        rf.load(tmp_path / "model.json")
    (tmp_path / "model.json").write_text("{}")
    with pytest.raises(ValueError, match="not a whole ridgefn model"):
        rf.load(tmp_path / "model.json")


def test_a_plot_shows_the_weights_under_their_names_as_text(tmp_path):
    names = [rf"$\bad{place}$" for place in range(DIM)]
    figure = rf.learn(ridge, BOUNDS, names=names).plot(POINTS, ridge(POINTS))
    figure.savefig(tmp_path / "fit.png")
    _, weights, summary = figure.axes
    assert [label.get_text() for label in weights.get_yticklabels()] == [names[17], names[3]]
    assert [bar.get_width() for bar in weights.patches] == pytest.approx([0.8, 0.6], abs=1e-4)
    assert len(summary.collections[0].get_offsets()) == len(POINTS)
    pyplot.close(figure)
