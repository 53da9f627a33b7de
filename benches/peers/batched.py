"""OMP and IHT in NumPy, with one matrix product a step for all unfinished columns."""

import numpy as np

from problems import Array, Problem

IHT_ITERATIONS = 1000
IHT_STALL = 1e-6


def omp(problem: Problem, y: Array) -> Array:
    """Keeps an orthonormal basis for each column, and solves for x at the end."""
    atoms = problem.phi.T
    (rows, count), limit = y.shape, min(len(y), 2 * problem.sparsity)
    x = np.zeros((count, len(atoms)), y.dtype)
    live, residual = np.arange(count), y.T.copy()
    basis = np.empty((count, limit, rows), y.dtype)
    support = np.empty((count, limit), np.intp)
    scores = np.empty_like(x)
    for size in range(1, limit + 1):
        dots = np.matmul(residual, atoms.T, out=scores[: len(live)])
        support[:, size - 1] = best = np.abs(dots, out=dots).argmax(axis=1)
        unit, earlier = atoms[best], basis[:, : size - 1]
        unit -= np.vecmat(np.matvec(earlier, unit), earlier)
        unit /= np.sqrt(np.vecdot(unit, unit))[:, None]
        basis[:, size - 1] = unit
        residual -= np.vecdot(unit, residual)[:, None] * unit
        done = (np.vecdot(residual, residual) <= problem.goal**2) | (size == limit)
        if done.any():
            chosen, units = support[done, :size], basis[done, :size]
            triangle = units @ atoms[chosen].mT
            values = np.linalg.solve(triangle, units @ y.T[live[done], :, None])
            x[live[done, None], chosen] = values[..., 0]
            live, residual, basis, support = (a[~done] for a in (live, residual, basis, support))
            if not len(live):
                break
    return x.T


def iht(problem: Problem, y: Array) -> Array:
    """Normalised IHT. It saves time by not backtracking, and by sorting only when it must."""
    atoms, sparsity, count = problem.phi.T, problem.sparsity, y.shape[1]
    x = np.zeros((count, len(atoms)), y.dtype)
    live, targets, residual = np.arange(count), y.T, y.T
    support = np.argpartition(np.abs(residual @ atoms.T), -sparsity)[:, -sparsity:]
    chosen, values = atoms[support], np.zeros((count, sparsity), y.dtype)
    energy, scores = np.vecdot(residual, residual), np.empty_like(x)
    for iteration in range(1, IHT_ITERATIONS + 1):
        lines = np.arange(len(live))[:, None]
        gradient = np.matmul(residual, atoms.T, out=scores[: len(live)])
        inside = gradient[lines, support]
        image = np.vecmat(inside, chosen)
        step = np.vecdot(inside, inside) / np.vecdot(image, image)
        values += step[:, None] * inside
        gradient[lines, support] = 0
        outside = np.maximum(gradient.max(axis=1), -gradient.min(axis=1))
        moving = np.flatnonzero(step * outside > np.abs(values).min(axis=1))
        if len(moving):
            moved, some = gradient[moving] * step[moving, None], lines[: len(moving)]
            moved[some, support[moving]] = values[moving]
            support[moving] = kept = np.argpartition(np.abs(moved), -sparsity)[:, -sparsity:]
            values[moving], chosen[moving] = moved[some, kept], atoms[kept]
        residual = targets - np.vecmat(values, chosen)
        before, energy = energy, np.vecdot(residual, residual)
        done = (energy <= problem.goal**2) | (np.abs(energy - before) < IHT_STALL * before)
        done |= iteration == IHT_ITERATIONS
        if done.any():
            x[live[done, None], support[done]] = values[done]
            state = (live, targets, residual, support, chosen, values, energy)
            live, targets, residual, support, chosen, values, energy = (a[~done] for a in state)
            if not len(live):
                break
    return x.T
