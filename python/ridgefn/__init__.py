"""Finds the few directions that drive a costly function of many inputs. Start with `learn`."""

from ._bounds import Ball
from ._decoders import (
    BackProjection,
    BasisPursuit,
    Iht,
    JointPursuit,
    LeastSquares,
    LpBasisPursuit,
    Omp,
    Solution,
    SparseBayes,
    decode,
)
from ._fit import Bootstrap, Failure, Finding, Fit, Interval
from ._learn import (
    active_coordinates,
    algorithm_1,
    algorithm_2,
    algorithm_5,
    cohen,
    learn,
    learn_sum,
)
from ._model import Model, load, subspace_distance
from ._native import FunctionFailedError, __version__
from ._progress import Progress
from ._runs import Runs, load_runs
from ._session import Session
from ._tables import from_gradients, from_samples

__all__ = [
    "BackProjection",
    "Ball",
    "BasisPursuit",
    "Bootstrap",
    "Failure",
    "Finding",
    "Fit",
    "FunctionFailedError",
    "Iht",
    "Interval",
    "JointPursuit",
    "LeastSquares",
    "LpBasisPursuit",
    "Model",
    "Omp",
    "Progress",
    "Runs",
    "Session",
    "Solution",
    "SparseBayes",
    "__version__",
    "active_coordinates",
    "algorithm_1",
    "algorithm_2",
    "algorithm_5",
    "cohen",
    "decode",
    "from_gradients",
    "from_samples",
    "learn",
    "learn_sum",
    "load",
    "load_runs",
    "subspace_distance",
]
