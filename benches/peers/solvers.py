"""The peers, each in every setting that was fastest for it at some size."""

from collections.abc import Callable
from dataclasses import dataclass

import celer  # type: ignore[import-untyped]
import numpy as np
import spams  # type: ignore[import-untyped]
import spgl1  # type: ignore[import-untyped]
from sklearn import linear_model  # type: ignore[import-untyped]

import batched
from problems import Array, Case, Method, Problem

Solve = Callable[[Problem, Array], Array]

# SPAMS forms the d x d Gram matrix when given more columns than this.
SPAMS_BATCH = 10
# Above this many inputs, forming that matrix takes longer than whole runs without it.
GRAM_LIMIT = 10_000
# A smaller penalty brings the lasso nearer to basis pursuit, but takes several times as long.
LEAST_PENALTY = 1e-5


@dataclass(frozen=True)
class Peer:
    name: str
    solve: Solve
    batch: int | None
    """How many columns it works on together, if not all. More cannot make it faster."""
    needs_gram: bool = False


def by_column(solve: Solve) -> Solve:
    return lambda problem, y: np.column_stack([solve(problem, column) for column in y.T])


def spams_omp(problem: Problem, y: Array) -> Array:
    x = spams.omp(y, problem.phi, L=2 * problem.sparsity, eps=problem.goal**2, numThreads=1)
    return np.asarray(x.toarray())


def spams_lasso(problem: Problem, y: Array) -> Array:
    # Mode 1 bounds the squared residual, and mode 2 sets the penalty.
    noisy = problem.tolerance > LEAST_PENALTY
    mode, level = (1, problem.tolerance**2) if noisy else (2, LEAST_PENALTY)
    x = spams.lasso(
        y, D=problem.phi, lambda1=level, mode=mode, numThreads=1, max_length_path=50 * len(y)
    )
    return np.asarray(x.toarray())


def sklearn_omp(gram: bool) -> Solve:
    def solve(problem: Problem, y: Array) -> Array:
        # Given a tolerance and not the sparsity, it allocates a d x d matrix.
        x = linear_model.orthogonal_mp(
            problem.phi, y, n_nonzero_coefs=problem.sparsity, precompute=gram
        )
        return np.reshape(x, (-1, y.shape[1]))

    return solve


def penalty(problem: Problem) -> float:
    """The lasso's penalty that leaves a residual near the tolerance."""
    return problem.tolerance / float(np.sqrt(len(problem.y)))


def sklearn_lars(problem: Problem, y: Array) -> Array:
    path = linear_model.lars_path(
        problem.phi,
        y,
        method="lasso",
        alpha_min=penalty(problem) / len(y),
        max_iter=50 * len(y),
        return_path=False,
    )
    return np.asarray(path[2])


def celer_lasso(gap: float) -> Solve:
    def solve(problem: Problem, y: Array) -> Array:
        share, stages = LEAST_PENALTY, 6
        if problem.tolerance > share:
            share, stages = penalty(problem) / np.abs(problem.phi.T @ y).max(), 3
        # It would never close a gap that is below rounding.
        tol = max(gap, 10 * float(np.finfo(y.dtype).eps))
        path = celer.celer_path(problem.phi, y, "lasso", eps=share, n_alphas=stages, tol=tol)
        return np.asarray(path[1][:, -1])

    return by_column(solve)


def spgl1_denoise(problem: Problem, y: Array) -> Array:
    return np.asarray(spgl1.spg_bpdn(problem.phi, y, problem.tolerance, iter_lim=10 * len(y))[0])


PEERS: dict[Method, list[Peer]] = {
    "OMP": [
        Peer("NumPy", batched.omp, None),
        Peer("NumPy", batched.omp, 128),
        Peer("SPAMS", spams_omp, SPAMS_BATCH),
        Peer("SPAMS", spams_omp, None, needs_gram=True),
        Peer("scikit-learn", sklearn_omp(gram=False), 2),
        Peer("scikit-learn", sklearn_omp(gram=True), None, needs_gram=True),
    ],
    "IHT": [Peer("NumPy", batched.iht, None), Peer("NumPy", batched.iht, 128)],
    "basis pursuit": [
        Peer("SPAMS", spams_lasso, SPAMS_BATCH),
        Peer("SPAMS", spams_lasso, None, needs_gram=True),
        Peer("scikit-learn", by_column(sklearn_lars), 1),
        Peer("celer", celer_lasso(1e-9), 1),
        Peer("celer", celer_lasso(1e-6), 1),
        Peer("spgl1", by_column(spgl1_denoise), 1),
    ],
}


def peers_for(case: Case) -> list[Peer]:
    """The settings that are feasible at this size, and differ at this number of columns."""
    distinct = {
        (peer.solve, min(peer.batch or case.size.columns, case.size.columns)): peer
        for peer in PEERS[case.method]
        if not peer.needs_gram or case.size.dim <= GRAM_LIMIT
    }
    return list(distinct.values())
