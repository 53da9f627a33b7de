"""Extreme values and damaged files end in a refusal or an honest answer."""

import contextlib
import json
import math
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import ridgefn as rf

FLOATS = [0.0, 1.0, -1.0, 5e-324, 1e-300, 1e300, -1e300, 1.7e308, -1.7e308]
FLOATS += [math.nan, math.inf, -math.inf]
INTEGERS = [0, 1, 2, 9, -1, 2**40, 2**63, 2**64 - 1, 2**64, 10**400]
floats = st.sampled_from(FLOATS)
numbers = st.sampled_from([*INTEGERS, *FLOATS])
scales = st.sampled_from([1.0, -1.0, 1e-300, 1e-160, 1e-30, 1e30, 1e160, 1e300])
shapes = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=4)
dtypes = st.sampled_from(["f2", "f4", ">f8", "g", "i1", "u8", "?", "c16", "U2", "M8[s]"])
junk = (
    numbers
    | st.sampled_from([None, True, "", "x0", "\ud800", b"1", 1j, [], {}, [[1], [1, 2]], [10**400]])
    | arrays.arrays(dtypes, shapes)
    | arrays.arrays(float, shapes, elements=floats)
)

DIRECTION = np.array([0.6, 0.0, 0.8, 0.0])
BOUNDS = [(-1, 1)] * 4
X = np.random.default_rng(0).uniform(-1, 1, (40, 4))
PHI = np.random.default_rng(0).standard_normal((12, 20))
DECODERS = [rf.Omp(), rf.Iht(2), rf.BasisPursuit(), rf.LpBasisPursuit(), rf.JointPursuit()]
DECODERS += [rf.LeastSquares(), rf.BackProjection()]
SIZES = {
    rf.learn: {},
    rf.learn_sum: {},
    rf.active_coordinates: {"count": 2, "points": 4, "directions": 20},
    rf.algorithm_1: {"points": 2, "directions": 8},
    rf.algorithm_2: {"rank": 1, "points": 2, "directions": 8},
    rf.algorithm_5: {"ridges": 1, "points": 2},
    rf.cohen: {"resolution": 10},
}


def ridge(x):
    return np.exp(0.5 * (x @ DIRECTION))


G = np.outer(0.5 * ridge(X), DIRECTION)


@contextlib.contextmanager
def refusals():
    """Lets through all but the documented refusals: a panic is a plain `RuntimeError`."""
    try:
        yield
    except (TypeError, ValueError, rf.FunctionFailedError):
        pass
    except ArithmeticError as error:
        if type(error) is not ArithmeticError:
            raise


def assert_honest(fit):
    """Whatever its verdict it can be shown and pickled, and if it is good it spans `DIRECTION`."""
    try:
        assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)
    except ValueError as error:
        pytest.fail(str(error))
    assert np.isfinite(fit.directions).all()
    if fit.verdict == "good":
        linear = [] if fit.linear_part is None else [fit.linear_part]
        rows = np.vstack([fit.directions, fit.quadratic_span, *linear])
        assert np.linalg.norm(DIRECTION @ np.linalg.pinv(rows) @ rows - DIRECTION) < 0.1


@st.composite
def spoilt(draw, array):
    """`array` with one extreme entry."""
    array = np.array(array, dtype=float)
    array.flat[draw(st.integers(0, array.size - 1))] = draw(floats)
    return array


@pytest.fixture(scope="module")
def model():
    return rf.learn(ridge, BOUNDS)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("extremes") / "file"


@pytest.mark.parametrize("run", SIZES)
@given(data=st.data(), value=junk)
def test_any_option_of_a_run(run, data, value):
    options = ["budget", "seed", "names", "log_scales", "catch", "min_batch", "check_points"]
    options += ["executor", "tolerance", "decoder", *SIZES[run]]
    chosen = {data.draw(st.sampled_from(options)): value, "vectorized": data.draw(st.booleans())}
    with refusals():
        fit = run(ridge, BOUNDS, **SIZES[run] | chosen)
        assert_honest(fit)


@pytest.mark.parametrize("run", SIZES)
@given(bounds=junk | spoilt(BOUNDS) | st.builds(rf.Ball, numbers, numbers))
def test_any_bounds(run, bounds):
    def f(x):
        assert np.isfinite(x).all()
        return x[0]

    with refusals():
        fit = run(f, bounds, budget=300, **SIZES[run])
        assert fit.verdict != "good" or fit.ranked_inputs == [] or fit.ranked_inputs[0][0] == "x0"


@pytest.mark.parametrize("run", SIZES)
@given(width=scales.map(abs), scale=scales, offset=st.sampled_from([0, 1, 1e300]))
def test_any_scale_of_f_and_its_inputs(run, width, scale, offset):
    def f(x):
        return offset + scale * ridge(x / width)

    with refusals():
        fit = run(f, np.multiply(BOUNDS, width), **SIZES[run])
        assert_honest(fit)
        if fit.verdict == "good" and fit.has_profile:
            errors = (fit.predict(X * width) - f(X * width)) / scale
            assert np.sqrt(np.mean(errors**2)) < 0.1 * ridge(X).std()


@pytest.mark.parametrize("run", SIZES)
@given(value=junk, vectorized=st.booleans())
def test_an_f_that_returns_anything_has_no_direction(run, value, vectorized):
    with refusals():
        fit = run(lambda x: value, BOUNDS, vectorized=vectorized, budget=500, **SIZES[run])
        assert fit.verdict != "good"


@pytest.mark.parametrize("run", SIZES)
@given(value=floats, call=st.integers(0, 200))
def test_one_wild_value_of_f(run, value, call):
    calls = iter(range(10**6))
    with refusals():
        assert_honest(
            run(lambda x: value if next(calls) == call else ridge(x), BOUNDS, **SIZES[run])
        )


@given(data=st.data())
def test_any_argument_of_a_table(data):
    fit, arguments, options = data.draw(
        st.sampled_from(
            [
                (rf.from_samples, {"X": X, "y": ridge(X)}, ["max_degree"]),
                (rf.from_gradients, {"G": G, "points": X}, []),
            ]
        )
    )
    options = [*options, *arguments, "bounds", "rank", "tolerance", "seed", "names", "log_scales"]
    name = data.draw(st.sampled_from(options))
    value = data.draw(junk | spoilt(arguments[name]) if name in arguments else junk)
    with refusals():
        found = fit(**{"bounds": BOUNDS} | arguments | {name: value})
        if name != "bounds":
            assert_honest(found)
        found.bootstrap(data.draw(numbers | st.just(20)))


@given(width=scales.map(abs), scale=scales)
def test_any_scale_of_a_table(width, scale):
    with refusals():
        assert_honest(rf.from_samples(X * width, ridge(X) * scale))
    with refusals():
        assert_honest(rf.from_gradients(G * scale, np.multiply(BOUNDS, width)))


@pytest.mark.parametrize("decoder", DECODERS, ids=repr)
@given(
    phi=junk | spoilt(PHI) | scales.map(lambda scale: scale * PHI),
    y=junk | spoilt(PHI[:, 3]) | scales.map(lambda scale: scale * PHI[:, 3]),
)
def test_a_decoder_that_converged_solves_the_system(decoder, phi, y):
    for phi_used, y_used in [(phi, y), (PHI, y), (phi, PHI[:, 3])]:
        with refusals():
            solution = rf.decode(phi_used, y_used, decoder)
            assert np.isfinite(solution.x).all()
            if solution.converged and solution.x.size:
                wide_phi, wide_y = (np.array(a, dtype=np.longdouble) for a in (phi_used, y_used))
                assert abs(wide_phi @ solution.x - wide_y).max() <= 1e-3 * abs(wide_y).max()


@given(value=junk)
def test_any_option_of_a_decoder(value):
    for decoder in [
        rf.Omp(tolerance=value),
        rf.Omp(max_sparsity=value),
        rf.JointPursuit(max_sparsity=value),
        rf.BasisPursuit(tolerance=value),
        rf.Iht(value),
        rf.Iht(1, value),
        lambda phi, y: value,
        value,
    ]:
        with refusals():
            assert np.isfinite(rf.decode(PHI, PHI[:, 3], decoder).x).all()


@given(points=junk | spoilt(X[:3]) | scales.map(lambda scale: scale * X))
def test_any_points(model, points):
    for method in [model.predict, model.gradients, model.coordinates, model.extrapolates]:
        with refusals():
            assert np.isfinite(method(points)).all()
    with refusals():
        assert np.isfinite(model.predict(points, ridge)).all()


@given(a=junk | spoilt(X[:2]), scale=scales)
def test_any_subspaces(a, scale):
    assert rf.subspace_distance(X[:2] * scale, X[:2]) < 1e-12
    for b in [a, X[:2]]:
        with refusals():
            assert 0 <= rf.subspace_distance(a, b) <= 1


@st.composite
def damaged(draw, content):
    """`content` cut short, or with one byte, stretch or number replaced."""
    start = draw(st.integers(0, len(content) - 1))
    number = draw(st.sampled_from(list(re.finditer(rb"(?<=[:,\[ ])-?\d[\d.e+-]*", content))))
    extreme = json.dumps(draw(numbers)).encode()
    return draw(
        st.sampled_from(
            [
                content[:start],
                content[:start] + draw(st.binary(min_size=1, max_size=1)) + content[start + 1 :],
                content[:start] + content[start + draw(st.integers(1, 200)) :],
                content[: number.start()] + extreme + content[number.end() :],
            ]
        )
    )


@pytest.mark.parametrize("name", ["model.json", "sum.json"])
@given(data=st.data())
def test_a_damaged_model_is_refused_or_still_whole(path, name, data):
    original = Path(__file__).parents[2] / "tests/fixtures" / name
    path.write_bytes(data.draw(damaged(original.read_bytes())))
    with contextlib.suppress(ValueError):
        model = rf.load(path)
        assert np.isfinite(model.directions).all()
        points = np.ones((2, len(model.names)))
        assert np.isfinite(model.predict(points)).all()
        assert not np.isnan(model.gradients(points)).any()


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    path = tmp_path_factory.mktemp("journal") / "runs.jsonl"
    rf.learn(ridge, BOUNDS, journal=path)
    return path.read_bytes()


@given(data=st.data())
def test_a_damaged_journal_gives_the_same_fit_or_is_left_alone(model, journal, path, data):
    content = data.draw(damaged(journal))
    path.write_bytes(content)
    try:
        fit = rf.learn(ridge, BOUNDS, journal=path)
    except ValueError:
        assert path.read_bytes() == content
    else:
        np.testing.assert_array_equal(fit.predict(X), model.predict(X))


@given(place=junk.filter(lambda value: not isinstance(value, str | bytes | None)))
def test_a_path_must_be_one(model, place):
    for use in [rf.load, model.save, lambda path: rf.learn(ridge, BOUNDS, journal=path)]:
        with pytest.raises(TypeError):
            use(place)
