"""The cases of the comparison, and their data."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Method = Literal["OMP", "IHT", "basis pursuit"]
METHODS: tuple[Method, ...] = ("OMP", "IHT", "basis pursuit")
RANK = 3


class Size(NamedTuple):
    rows: int
    dim: int
    sparsity: int
    columns: int


@dataclass(frozen=True)
class Case:
    group: str
    method: Method
    size: Size
    goal: float
    """The least ratio of the fastest peer's time to ours that we aim for."""
    compressible: bool = False
    gaussian: bool = False
    noise: float = 0.0
    precision: str = "float64"
    from_array: bool = False
    """Whether our time includes converting the dense array."""
    end_to_end: bool = False
    """Whether it is all of Algorithm 2, with a point for each column."""

    def __str__(self) -> str:
        truth = ", compressible" if self.compressible else ""
        return f"{self.group} | {self.method}{truth} | {tuple(self.size)}"


@dataclass(frozen=True)
class Problem:
    """phi has columns of length 1 and y too, which some of the peers need."""

    phi: Array
    y: Array
    x: Array
    sparsity: int
    tolerance: float
    """The residual to aim for: just above the noise, or 0."""

    @property
    def goal(self) -> float:
        """The tolerance, raised to what the precision can reach."""
        return max(self.tolerance, 16 * float(np.finfo(self.y.dtype).eps), 6e-14)

    def errors(self, x: Array) -> Array:
        """The relative errors of the first columns."""
        truth = self.x[:, : x.shape[1]]
        return np.asarray(np.linalg.norm(x - truth, axis=0) / np.linalg.norm(truth, axis=0))


def draw(case: Case) -> Problem:
    rows, dim, sparsity, columns = case.size
    rng = np.random.default_rng(case.size)
    if case.gaussian:
        phi = rng.standard_normal((dim, rows)).T
        phi /= np.linalg.norm(phi, axis=0)
    else:
        phi = np.where(rng.integers(2, size=(dim, rows), dtype=bool), 1, -1).T
        phi = phi / np.sqrt(rows)
    basis = np.zeros((dim, RANK))
    if case.compressible:
        decay = np.arange(1.0, dim + 1)[:, None] ** -2
        basis[rng.permutation(dim)] = decay * rng.choice([-1, 1], (dim, RANK))
    else:
        support = rng.choice(dim, sparsity, replace=False)
        basis[support] = rng.standard_normal((sparsity, RANK))
    x = basis @ rng.standard_normal((RANK, columns))
    y = phi @ x
    errors = rng.standard_normal(y.shape)
    y += errors * case.noise * np.linalg.norm(y, axis=0) / np.linalg.norm(errors, axis=0)
    lengths = np.linalg.norm(y, axis=0)
    return Problem(
        np.asfortranarray(phi, case.precision),
        np.asfortranarray(y / lengths, case.precision),
        x / lengths,
        sparsity,
        1.1 * case.noise,
    )


def cases() -> list[Case]:
    small, medium = Size(100, 1000, 10, 50), Size(250, 10_000, 25, 50)
    large = Size(600, 100_000, 40, 20)
    goals = {small: (8, 15, 15), medium: (15, 30, 40), large: (15, 30, 40)}
    main = [
        Case("main", method, size, goal)
        for size, row in goals.items()
        for method, goal in zip(METHODS, row, strict=True)
    ]
    main += [
        Case("main", "basis pursuit", size, goal, compressible=True)
        for size, goal in ((small, 4), (medium, 15))
    ]
    wide = [
        case
        for method in METHODS
        for case in (
            Case("f32", method, Size(180, 4000, 15, 40), 2, precision="float32"),
            Case("one column", method, Size(130, 2500, 12, 1), 2),
            Case("many columns", method, Size(70, 500, 6, 4000), 2),
            Case("1% noise", method, Size(210, 6000, 16, 30), 2, noise=0.01),
            Case("signs as array", method, Size(330, 20_000, 24, 5), 2, from_array=True),
            Case("Gaussian", method, Size(190, 5000, 15, 30), 1, gaussian=True, from_array=True),
        )
    ]
    whole = Size(300, 10_000, 25, 10)
    algorithm_2 = [
        Case("Algorithm 2", "basis pursuit", whole, 20, end_to_end=True),
        Case("Algorithm 2", "OMP", whole, 1, end_to_end=True),
    ]
    return main + sorted(wide, key=lambda case: case.group) + algorithm_2
