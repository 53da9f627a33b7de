"""Learning from calls of f."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict

from numpy.typing import ArrayLike

from . import _native
from ._arguments import Array, matrix, optional_whole, real, vector, whole
from ._bounds import Bounds, LogScales, domain_of
from ._decoders import Decoder, describe
from ._evaluation import Catch, Direct, Dispatcher
from ._fit import Fit
from ._labels import in_order, with_rows_of
from ._progress import Observer, watching
from ._runs import Runs, salvaging
from ._tasks import DaskClient, Function
from ._threads import calling_back

if TYPE_CHECKING:
    from typing_extensions import Unpack

GivenRuns = Runs | tuple[ArrayLike, ArrayLike]
_Parameters = ParamSpec("_Parameters")


class Options(TypedDict, total=False):
    """The options that `learn` describes, but for `rank`, which a preset's sizes settle."""

    budget: int | None
    tolerance: float
    seed: int
    profile: bool
    names: Iterable[str] | None
    vectorized: bool
    executor: Executor | DaskClient | None
    journal: str | os.PathLike[str] | None
    progress: bool | Observer | None
    log_scales: LogScales
    catch: Catch
    min_batch: int
    check_points: int | None
    runs: GivenRuns | None
    rounds: int | None
    recheck: bool


def learn(
    f: Function,
    bounds: Bounds,
    budget: int | None = None,
    tolerance: float = 1e-3,
    seed: int = 0,
    profile: bool = True,
    names: Iterable[str] | None = None,
    vectorized: bool = False,
    executor: Executor | DaskClient | None = None,
    journal: str | os.PathLike[str] | None = None,
    progress: bool | Observer | None = None,
    *,
    log_scales: LogScales = False,
    catch: Catch = (),
    min_batch: int = 1,
    check_points: int | None = None,
    rank: int | None = None,
    runs: GivenRuns | None = None,
    rounds: int | None = None,
    recheck: bool = True,
) -> Fit:
    """Learns a model of f and its main directions from few calls, and tests it at fresh points.

    Args:
        f: Takes an array of d inputs and returns one number. NaN or infinity is a failed run.
        bounds: A (lower, upper) pair for each input, as a sequence, a dict by name or a frame; a
            `scipy.optimize.Bounds`; a SALib problem; or a `Ball`. Equal bounds fix an input.
        budget: The most calls of f, checks and failed runs included. Without one it stops
            when more calls no longer pay.
        tolerance: The share of the variation of f that may stay unexplained.
        seed: The source of all randomness.
        profile: Whether to keep a model, so that `predict` needs no f.
        names: A name for each input.
        vectorized: Whether f takes an n x d array and returns n numbers.
        executor: A `concurrent.futures.Executor` or Dask `Client` to run f on, one point a task.
            The fit is the same as without it.
        journal: A file that keeps each finished call. A later run starts from all of them, and they
            count against its budget. Without one, an exception carries them as its `runs`.
        progress: Whether to show a bar; by default, on a terminal or in a notebook. A function in
            its place gets a `Progress` after each call.
        log_scales: The inputs that are uniform in their logarithm: names, indices, a flag for
            each (True or 1), or True for all.
        catch: The exceptions from f that count as a failed run. Any other ends the run.
        min_batch: The number of workers to keep busy. It trades more calls for fewer rounds, and
            changes which points are asked for.
        check_points: The fresh points in each check: at least 8, or 0 for no check.
        rank: The number of directions. By default the data decide. Predictions do not depend on it.
        runs: Runs that you already have, as `(X, y)` or as an earlier fit's `runs`. NaN in y is a
            failed run. The budget counts new calls only.
        rounds: The most batches in which f is called, each of which can run at once. It needs a
            budget.
        recheck: Whether a run that resumes from a journal first repeats one recorded call, or a
            few under noise, and raises `ValueError` if f has changed.

    Returns:
        A `Fit`. Its `unexplained` is the share of the variance that it misses, and its `verdict` is
        "good" if that is within the tolerance.
    """
    return _run("learn", {}, **locals())


def _with_parameters_of(
    model: Callable[_Parameters, Fit],
) -> Callable[[Callable[..., Fit]], Callable[_Parameters, Fit]]:
    """Makes `help` and type checkers show the parameters of `model` for another function."""

    def decorate(function: Any) -> Any:
        function.__signature__ = inspect.signature(model)
        return function

    return decorate


@_with_parameters_of(learn)
def learn_sum(*arguments: Any, **options: Any) -> Fit:
    """Learns f(x) = sum of g_i(a_i . x): the number of ridges, their directions and profiles.

    `learn` describes the options. The `directions` of the fit are the a_i, which need not be
    orthogonal; linear and quadratic terms are in `linear_part` and `quadratic_span`. Ridges are
    told apart by their profiles, so these are fitted even with `profile=False`.
    """
    return _run("learn_sum", {}, **inspect.signature(learn).bind(*arguments, **options).arguments)


def active_coordinates(
    f: Function,
    bounds: Bounds,
    count: int,
    points: int,
    directions: int,
    decoder: Decoder | None = None,
    **options: Unpack[Options],
) -> Fit:
    """Finds the `count` inputs on which f depends, by back-projection.

    It takes differences along `directions` vectors of signs at each of `points` points.
    """
    sizes = {"count": count, "points": points, "directions": directions}
    return _run("active_coordinates", sizes, f, bounds, decoder, **options)


def algorithm_1(
    f: Function,
    bounds: Bounds,
    points: int,
    directions: int,
    decoder: Decoder | None = None,
    **options: Unpack[Options],
) -> Fit:
    """The one direction of f(x) = g(a . x), as the longest gradient that basis pursuit decodes.

    It costs `points * (directions + 1)` calls, and the check.
    """
    sizes = {"points": points, "directions": directions}
    return _run("algorithm_1", sizes, f, bounds, decoder, **options)


def algorithm_2(
    f: Function,
    bounds: Bounds,
    rank: int,
    points: int,
    directions: int,
    decoder: Decoder | None = None,
    **options: Unpack[Options],
) -> Fit:
    """The `rank` directions of f(x) = g(Ax), from the gradients that basis pursuit decodes.

    It costs `points * (directions + 1)` calls, and the check.
    """
    sizes = {"rank": rank, "points": points, "directions": directions}
    return _run("algorithm_2", sizes, f, bounds, decoder, **options)


def algorithm_5(
    f: Function,
    bounds: Bounds,
    ridges: int,
    points: int,
    decoder: Decoder | None = None,
    **options: Unpack[Options],
) -> Fit:
    """The directions and profiles of a sum of `ridges` nearly orthonormal ridge functions.

    It takes a whole Hessian at each of `points` points; twice `ridges` is a good choice.
    """
    return _run("algorithm_5", {"ridges": ridges, "points": points}, f, bounds, decoder, **options)


def cohen(
    f: Function,
    bounds: Bounds,
    resolution: int,
    decoder: Decoder | None = None,
    **options: Unpack[Options],
) -> Fit:
    """f(x) = g(a . x) on a box, for a compressible a with no negative entry (Cohen et al.).

    It costs at most `3 * resolution + 2` calls, and the check.
    """
    return _run("cohen", {"resolution": resolution}, f, bounds, decoder, **options)


def _run(
    preset: str,
    sizes: dict[str, int],
    /,
    f: Function,
    bounds: Bounds,
    decoder: Decoder | None = None,
    *,
    budget: int | None = None,
    tolerance: float = 1e-3,
    seed: int = 0,
    profile: bool = True,
    names: Iterable[str] | None = None,
    vectorized: bool = False,
    executor: Executor | DaskClient | None = None,
    journal: str | os.PathLike[str] | None = None,
    progress: bool | Observer | None = None,
    log_scales: LogScales = False,
    catch: Catch = (),
    min_batch: int = 1,
    check_points: int | None = None,
    rank: int | None = None,
    runs: GivenRuns | None = None,
    rounds: int | None = None,
    recheck: bool = True,
    **unknown: object,
) -> Fit:
    if unknown:
        raise TypeError(f"{preset} has no option {min(unknown)!r}; help(learn) lists them")
    counts = [whole(name, size) for name, size in sizes.items()]
    domain = domain_of(bounds, names, log_scales)
    budget, min_batch = optional_whole("budget", budget), whole("min_batch", min_batch)
    direct = Direct(f, catch)
    evaluation: Direct | Dispatcher = direct
    if vectorized or executor is not None:
        evaluation = Dispatcher(direct, domain.inputs, vectorized, executor, min_batch, budget)
    settings = settings_of(
        domain,
        budget=budget,
        tolerance=tolerance,
        seed=seed,
        profile=profile,
        rank=rank,
        runs=runs,
        min_batch=min_batch,
        rounds=rounds,
        check_points=check_points,
        journal=journal,
    )
    settings["recheck"] = bool(recheck)
    settings["decoder"] = None if decoder is None else describe(decoder)
    with salvaging() as salvaged, watching(progress, budget) as observer:
        settings["observer"] = observer
        arguments = preset, counts, evaluation, domain, settings, salvaged
        return Fit(calling_back(_native.run, *arguments))


def settings_of(
    domain: _native.Domain,
    *,
    budget: int | None,
    tolerance: float,
    seed: int,
    profile: bool,
    rank: int | None,
    runs: GivenRuns | None,
    min_batch: int,
    rounds: int | None,
    check_points: int | None,
    journal: str | os.PathLike[str] | None,
) -> dict[str, object]:
    """The settings that a run and a session share, as the native module takes them."""
    return {
        "budget": optional_whole("budget", budget),
        "tolerance": real("tolerance", tolerance),
        "seed": whole("seed", seed),
        "profile": bool(profile),
        "rank": optional_whole("rank", rank),
        "runs": None if runs is None else _table_of(runs, domain.names),
        "min_batch": whole("min_batch", min_batch),
        "rounds": optional_whole("rounds", rounds),
        "check_points": optional_whole("check_points", check_points),
        "journal": None if journal is None else os.fspath(journal),
        "recheck": True,
        "decoder": None,
        "observer": None,
    }


def _table_of(runs: GivenRuns, names: list[str]) -> tuple[Array, Array]:
    if not (isinstance(runs, Runs) or (isinstance(runs, (tuple, list)) and len(runs) == 2)):
        raise TypeError(f"runs is a {type(runs).__name__}, but it must be a pair (X, y)")
    X, y = runs
    y = with_rows_of("X of runs", X, "y of runs", y)
    if isinstance(runs, Runs) and runs.names != names and sorted(runs.names) == sorted(names):
        places = {name: place for place, name in enumerate(runs.names)}
        X = runs.x[:, [places[name] for name in names]]
    return matrix("X of runs", in_order("X of runs", X, names)), vector("y of runs", y)
