import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arguments import Array
from ._evaluation import Direct, Dispatcher

__version__: str
_Intervals: TypeAlias = list[tuple[float, float, float]]
_Dots: TypeAlias = list[tuple[float, float]]

class FunctionFailedError(RuntimeError): ...

class Domain:
    inputs: int
    names: list[str]
    @staticmethod
    def ball(dim: int, radius: float) -> Domain: ...
    @staticmethod
    def boxed(pairs: Array, names: list[str] | None) -> Domain: ...
    def with_names(self, names: list[str]) -> Domain: ...
    def with_log_scales(self, inputs: list[int]) -> Domain: ...

class Model:
    domain: Domain
    rank: int
    has_profile: bool
    directions: Array
    directions_in_units: Array
    quadratic_span: Array
    linear_part: Array | None
    eigenvalues: Array
    activity: Array
    ranked_inputs: list[tuple[str, float]]
    @staticmethod
    def load(path: str | os.PathLike[str]) -> Model: ...
    def save(self, path: str | os.PathLike[str]) -> None: ...
    def predict(self, points: NDArray[Any]) -> Array: ...
    def predict_with_std(self, points: Array) -> tuple[Array, Array]: ...
    def predict_with(self, f: Direct, points: Array) -> Array: ...
    def gradients(self, points: Array) -> Array: ...
    def coordinates(self, points: NDArray[Any]) -> Array: ...
    def extrapolates(self, points: Array) -> NDArray[np.bool_]: ...

class Runs:
    values: Array
    domain: Domain
    unreadable: int
    @staticmethod
    def load(path: str) -> Runs: ...
    def points(self) -> Array: ...

class Fit:
    model: Model
    verdict: str
    advice: str
    unexplained: float | None
    unexplained_interval: tuple[float, float] | None
    forecast: float | None
    findings: list[tuple[str, str]]
    weight_margins: Array | None
    runs: Runs
    replayed: int
    noise: float | None
    seed: int
    queries: int
    batches: int
    queries_by_phase: list[tuple[str, int]]
    failures: list[tuple[int, str, Array | None]]
    def summary_plot(self) -> tuple[_Dots, _Dots] | None: ...
    def bootstrap(self, replicates: int) -> tuple[_Intervals, _Intervals, str]: ...

class Session:
    def __init__(self, domain: Domain, settings: Mapping[str, object]) -> None: ...
    def ask(self) -> tuple[list[int], Array]: ...
    def tell(self, ids: list[int], y: Array, x: Array | None) -> None: ...
    def fit(self) -> Fit: ...

def relay_to(post: object) -> None: ...
def run(
    preset: str,
    sizes: list[int],
    evaluation: Direct | Dispatcher,
    domain: Domain,
    settings: Mapping[str, object],
    salvaged: list[Runs],
) -> Fit: ...
def decode(
    phi: NDArray[Any], y: NDArray[Any], decoder: object
) -> tuple[NDArray[Any], list[float], list[str], Array | None]: ...
def from_gradients(
    gradients: Array, points: Array | None, options: Mapping[str, object]
) -> Fit: ...
def from_samples(
    inputs: Array, outputs: Array, max_degree: int | None, options: Mapping[str, object]
) -> Fit: ...
def subspace_distance(a: Array, b: Array) -> float: ...
