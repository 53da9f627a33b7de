"""What other tools make of as many calls: a direction, and predictions at the test points."""

from collections.abc import Callable

import numpy as np
import openturns
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.linear_model import LassoCV
from smt.surrogate_models import KPLS

from case import Case
from simulators import Array

Answer = tuple[Array, Array]


def _process_along(direction: Array, x: Array, y: Array, case: Case) -> Answer:
    scaled = direction[:, None] / ((x @ direction).std() or 1)
    kernel = kernels.ConstantKernel() * kernels.RBF(3, (0.7, 100))
    process = GaussianProcessRegressor(
        kernel + kernels.WhiteKernel(0.1, (1e-4, 2)), normalize_y=True
    )
    return direction, process.fit(x @ scaled, y).predict(case.x @ scaled)


def lasso(case: Case, budget: int, seed: int) -> Answer:
    """scikit-learn's LassoCV on random points, and its Gaussian process along that direction."""
    x, y = case.random_runs(seed, budget)
    slopes = LassoCV(cv=5, alphas=25, tol=1e-3, max_iter=300).fit(x, y / y.std()).coef_
    return _process_along(slopes, x, y, case)


def differences(case: Case, budget: int, seed: int) -> Answer | None:
    """The gradient at the centre by forward differences, and that process along it."""
    if budget < case.dim + 11:
        return None
    gradient = case.gradient(np.zeros(case.dim), 0.01)
    return _process_along(gradient, *case.random_runs(seed, budget - case.dim - 1), case)


def relevance(case: Case, budget: int, seed: int) -> Answer:
    """A Gaussian process with a length scale an input, after Hvarfner et al. (2024)."""
    x, y = case.random_runs(seed, budget)
    values, identity = (y - y.mean()) / y.std(), np.eye(len(y))
    usual = np.sqrt(2) + np.log(case.dim) / 2 + np.log(2)

    def kernel(points: Array, logs: Array) -> Array:
        lengths = np.exp(logs[:-2])
        result: Array = np.exp(logs[-2] - cdist(points / lengths, x / lengths, "sqeuclidean") / 2)
        return result

    def surprise(logs: Array) -> tuple[float, Array]:
        gram, noise, offsets = kernel(x, logs), np.exp(logs[-1]), logs[:-2] - usual
        factor = cho_factor(gram + noise * identity, lower=True)
        inverse = cho_solve(factor, identity)
        dual, scaled = inverse @ values, x / np.exp(logs[:-2])
        slope = inverse - np.outer(dual, dual)
        weighted = slope * gram
        lengths = weighted.sum(1) @ scaled**2 - (scaled * (weighted @ scaled)).sum(0) + offsets / 3
        value = values @ dual / 2 + np.log(np.diag(factor[0])).sum() + offsets @ offsets / 6
        return value, np.r_[lengths, weighted.sum() / 2, noise * np.trace(slope) / 2]

    start = np.r_[np.full(case.dim, usual - 1.5), 0, -4]
    limits = [(-3, 12)] * case.dim + [(-4, 8), (-12, 1)]
    logs = minimize(surprise, start, jac=True, bounds=limits, options={"maxiter": 200}).x
    dual = np.linalg.solve(kernel(x, logs) + np.exp(logs[-1]) * identity, values)
    weights = kernel(x, logs) * dual
    gradients = (weights @ x - weights.sum(1, keepdims=True) * x) / np.exp(2 * logs[:-2])
    direction = np.linalg.svd(gradients, full_matrices=False)[2][0]
    return direction, y.mean() + y.std() * kernel(case.x, logs) @ dual


def kpls(case: Case, budget: int, seed: int) -> Answer:
    """SMT's kriging on three directions from partial least squares."""
    model = KPLS(n_comp=3, eval_noise=True, n_start=1, print_global=False)  # type: ignore
    model.set_training_values(*case.random_runs(seed, budget))
    model.train()
    steps = 0.01 * np.eye(case.dim)
    direction = (model.predict_values(steps) - model.predict_values(-steps)).ravel()
    return direction, model.predict_values(case.x).ravel()


def chaos(case: Case, budget: int, seed: int) -> Answer:
    """OpenTURNS' sparse polynomial chaos, with each input to degree 2 and no products."""
    x, y = case.random_runs(seed, budget)
    order = openturns.HyperbolicAnisotropicEnumerateFunction(case.dim, 0.4)
    families = [openturns.LegendreFactory()] * case.dim
    basis = openturns.OrthogonalProductPolynomialFactory(families, order)
    selection = openturns.LeastSquaresMetaModelSelectionFactory(
        openturns.LARS(), openturns.CorrectedLeaveOneOut()
    )
    algorithm = openturns.FunctionalChaosAlgorithm(
        x,
        y[:, None],
        openturns.JointDistribution([openturns.Uniform(-1, 1)] * case.dim),
        openturns.FixedStrategy(basis, 2 * case.dim + 1),
        openturns.LeastSquaresStrategy(selection),
    )
    algorithm.run()
    model = algorithm.getResult().getMetaModel()
    return np.ravel(model.gradient([0.0] * case.dim)), np.ravel(model(case.x))


RIVALS: dict[str, Callable[[Case, int, int], Answer | None]] = {
    rival.__name__: rival for rival in (lasso, differences, relevance, kpls, chaos)
}
