import numpy as np
import pytest
import scipy.sparse
from functions import BOUNDS, DIRECTION, POINTS, ridge

import ridgefn as rf

PHI = np.random.default_rng(0).standard_normal((40, 100))
X = np.zeros((100, 2))
X[[5, 50, 77]] = [[1, -2], [3, 1], [-1, 2]]
Y = PHI @ X
SPARSE = [rf.Omp(), rf.Iht(3), rf.BasisPursuit(), rf.LpBasisPursuit(), rf.JointPursuit(), None]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("decoder", SPARSE, ids=repr)
def test_recovers_planted_vectors(decoder, dtype):
    solution = rf.decode(PHI.astype(dtype), Y.astype(dtype), decoder)
    np.testing.assert_allclose(solution.x, X, atol=1e-4)
    assert solution.x.dtype == dtype
    assert solution.converged


def test_dense_decoders_agree_with_numpy():
    tall = PHI[:, :10]
    expected = np.linalg.lstsq(tall, Y, rcond=None)[0]
    np.testing.assert_allclose(rf.decode(tall, Y, rf.LeastSquares()).x, expected)
    expected = PHI.T @ Y / (PHI**2).sum(axis=0)[:, None]
    np.testing.assert_allclose(rf.decode(PHI, Y, rf.BackProjection()).x, expected)


def test_forms_of_input():
    for phi in [PHI.tolist(), np.asfortranarray(PHI), scipy.sparse.csr_matrix(PHI)]:
        np.testing.assert_allclose(rf.decode(phi, Y[:, 0]).x, X[:, 0], atol=1e-9)
    assert rf.decode([[1, 0, 1], [0, 1, 1]], [2, 2]).x == pytest.approx([0, 0, 2])
    assert rf.decode(PHI, Y[:, :0]).x.shape == (100, 0)


def test_options_reach_the_decoder():
    solution = rf.decode(PHI, Y, rf.Omp(max_sparsity=2))
    assert solution.stops == ["reached the sparsity limit"] * 2
    np.testing.assert_allclose(solution.residuals, np.linalg.norm(Y - PHI @ solution.x, axis=0))
    assert np.count_nonzero(rf.decode(PHI, Y[:, 0], rf.Omp(tolerance=0.7)).x) == 1
    unsparse = PHI @ np.arange(100)
    assert rf.decode(PHI, unsparse, rf.Iht(9, 1)).stops == ["reached the iteration limit"]


@pytest.mark.parametrize(
    ("phi", "y", "decoder", "text"),
    [
        (PHI, Y[1:], None, "expected 40 rows"),
        (PHI[0], Y, None, "two dimensions"),
        (PHI[:0], Y[:0], None, "at least 1"),
        (PHI * np.nan, Y, None, "finite"),
        (PHI * 1j, Y, None, "complex"),
        (PHI, Y, rf.Omp, "an instance"),
        (PHI, Y, "omp", "an instance"),
        (PHI, Y, rf.Iht(-1), "sparsity is -1"),
        (PHI, Y, rf.Iht(None), "sparsity is"),
        (PHI, Y, rf.Omp(tolerance=2), "tolerance"),
        (PHI, Y, lambda phi, y: X.T, "expected 100 rows in x"),
        (PHI, Y, lambda phi, y: X[:, 0], "expected 2 columns in x"),
        (PHI, Y, lambda phi, y: X * np.nan, "finite"),
    ],
)
def test_bad_input(phi, y, decoder, text):
    with pytest.raises((TypeError, ValueError), match=text):
        rf.decode(phi, y, decoder)


def test_a_python_decoder_is_judged_by_its_residual():
    solution = rf.decode(PHI, Y, lambda phi, y: X * [1, 0])
    assert [stop == "converged" for stop in solution.stops] == [True, False]
    assert solution.residuals == pytest.approx([0, np.linalg.norm(Y[:, 1])], abs=1e-12)


def least_squares_on_the_support(phi, y):
    x = np.zeros((phi.shape[1], y.shape[1]))
    x[[3, 17]] = np.linalg.lstsq(phi[:, [3, 17]], y, rcond=None)[0]
    return x


@pytest.mark.parametrize("decoder", [None, rf.Omp(), rf.Iht(2), least_squares_on_the_support])
def test_algorithms_1_and_2_with_a_choice_of_decoder(decoder):
    for fit in [
        rf.algorithm_1(ridge, BOUNDS, points=3, directions=25, decoder=decoder),
        rf.algorithm_2(ridge, BOUNDS, rank=1, points=3, directions=25, decoder=decoder, seed=4),
    ]:
        assert (fit.verdict, fit.queries_by_phase["sampling"]) == ("good", 3 * 26)
        np.testing.assert_allclose(fit.directions, [DIRECTION], atol=1e-4)


def test_the_other_presets():
    fit = rf.active_coordinates(ridge, BOUNDS, count=2, points=3, directions=60)
    assert np.flatnonzero(fit.activity).tolist() == [3, 17]
    fit = rf.cohen(ridge, BOUNDS, resolution=30)
    np.testing.assert_allclose(fit.predict(POINTS), ridge(POINTS), atol=0.02)
    fit = rf.algorithm_5(lambda x: np.exp(x[0]) + np.sin(2 * x[2]), rf.Ball(4), ridges=2, points=6)
    assert sorted(fit.directions.argmax(axis=1)) == [0, 2]
    assert fit.directions.max(axis=1) == pytest.approx([1, 1], abs=1e-4)


def test_failures_in_a_preset():
    with pytest.raises(ZeroDivisionError):
        rf.algorithm_1(ridge, BOUNDS, 2, 10, decoder=lambda phi, y: 1 / 0)
    with pytest.raises(rf.FunctionFailedError, match="query 1: it returned NaN"):
        rf.algorithm_1(lambda x: np.nan, BOUNDS, 2, 10)
    with pytest.raises(ValueError, match="limit"):
        rf.algorithm_1(ridge, BOUNDS, 2**62, 2**62)
