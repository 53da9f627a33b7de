"""Sparse decoders: given phi and Y, find a sparse X with phi @ X close to Y."""

import functools
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import Array, array, matrix, real, whole
from ._threads import calling_back, interruptibly

# With fewer products of entries than this, decoding ends before anyone can press Ctrl-C.
_BRIEF_WORK = 10**7


@dataclass(frozen=True, kw_only=True)
class LibraryDecoder:
    """What the library's decoders share."""

    tolerance: float | None = None
    """The residual to aim for, over |y|. By default, rounding error or a run's measured noise."""

    @functools.cached_property
    def _description(self) -> dict[str, Any]:
        options = dict.fromkeys(["max_sparsity", "max_iterations"]) | {"sparsity": 0} | asdict(self)
        for name, value in options.items():
            if value is not None or name == "sparsity":
                options[name] = (real if name == "tolerance" else whole)(name, value)
        kind = next(kind for kind in type(self).__mro__ if kind.__module__ == __name__)
        return {"kind": kind.__name__, **options}


@dataclass(frozen=True, kw_only=True)
class Omp(LibraryDecoder):
    """Orthogonal matching pursuit, which stops at `max_sparsity` entries if that is given."""

    max_sparsity: int | None = None


@dataclass(frozen=True)
class Iht(LibraryDecoder):
    """Iterative hard thresholding, for an x with at most `sparsity` non-zero entries."""

    sparsity: int
    max_iterations: int | None = None


class BasisPursuit(LibraryDecoder):
    """The x of least 1-norm, by homotopy."""


class LpBasisPursuit(LibraryDecoder):
    """Basis pursuit as a linear program: a slow reference for `BasisPursuit`."""


@dataclass(frozen=True, kw_only=True)
class JointPursuit(LibraryDecoder):
    """A greedy search for one support that all columns share, of at most `max_sparsity`."""

    max_sparsity: int | None = None


class LeastSquares(LibraryDecoder):
    """The x of least residual, for at least as many rows as columns. It assumes no sparsity."""


class BackProjection(LibraryDecoder):
    """Correlates y with each column: exact for orthogonal columns, and otherwise a ranking."""


class SparseBayes(LibraryDecoder):
    """The posterior mean of x and a variance for each entry, for an x that is not quite sparse."""

    def __init__(self) -> None:
        super().__init__()


Decoder = LibraryDecoder | Callable[[Array, Array], ArrayLike]
_DEFAULT = Omp()
_SLOW = (LpBasisPursuit, SparseBayes)


@dataclass(frozen=True, eq=False)
class Solution:
    """The result of `decode`."""

    x: NDArray[np.floating[Any]]
    """d x n, or flat if Y was."""
    residuals: Array
    """The norm of y - phi @ x for each column."""
    stops: list[str]
    """Why the decoder stopped on each column, such as "converged" or "stalled"."""
    variances: Array | None = None
    """The variance of each entry of x, from `SparseBayes`."""

    @property
    def converged(self) -> bool:
        """Whether every column met the tolerance."""
        return all(stop == "converged" for stop in self.stops)


def decode(phi: ArrayLike, Y: ArrayLike, decoder: Decoder | None = None) -> Solution:
    """Finds a sparse x with `phi @ x` close to each column of `Y`.

    `phi` is m x d, and `Y` is m x n or flat. `decoder` is one of the library's, `Omp()` by default,
    or a function `(phi, Y) -> X`. The work is in float32 if both arrays are, and else in float64.
    """
    is_single = getattr(phi, "dtype", None) == getattr(Y, "dtype", None) == np.float32
    dtype = np.float32 if is_single else np.float64
    phi, Y = matrix("phi", phi, dtype), array("Y", Y, dtype)
    columns = Y[:, None] if Y.ndim == 1 else matrix("Y", Y, dtype)
    described = describe(_DEFAULT if decoder is None else decoder)
    work = functools.partial(_native.decode, phi, columns, described)
    is_long = phi.size * columns.shape[1] > _BRIEF_WORK or isinstance(decoder, _SLOW)
    if callable(decoder):
        found = calling_back(work)
    elif is_long:
        found = interruptibly(work)
    else:
        found = work()
    x, residuals, stops, variances = found
    if Y.ndim == 1:
        x, variances = x[:, 0], None if variances is None else variances[:, 0]
    return Solution(x, np.array(residuals), stops, variances)


def describe(decoder: Decoder) -> dict[str, Any] | Callable[[Array, Array], Array]:
    """The form that `src/decoder.rs` reads."""
    if isinstance(decoder, LibraryDecoder):
        return decoder._description
    if isinstance(decoder, type) or not callable(decoder):
        raise TypeError(
            f"decoder is {decoder!r}, but it must be an instance such as Omp(), "
            "or a function (phi, Y) -> X"
        )

    def solve(phi: Array, y: Array) -> Array:
        x = array("what the decoder returns", decoder(phi, y), phi.dtype.type)
        return x[:, None] if x.ndim == 1 else matrix("what the decoder returns", x, phi.dtype.type)

    return solve
