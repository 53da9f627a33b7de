"""A model as a matplotlib figure."""

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Array, vector
from ._labels import with_rows_of
from ._model import Model

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise ImportError("plots need matplotlib: pip install 'ridgefn[plot]'") from error

# What stays legible in panels of this size, in inches.
_PANEL, _LETTER = (4.0, 3.6), 0.085
_MOST_COLUMNS, _MOST_DIRECTIONS, _MOST_WEIGHTS, _LONGEST_NAME = 3, 4, 12, 32
# Enough to see a gap.
_EIGENVALUES_PAST_RANK = 8


def figure_of(
    model: Model,
    X: ArrayLike | None,
    y: ArrayLike | None,
    margins: Array | None = None,
    runs_and_curve: tuple[ArrayLike, ArrayLike] | None = None,
) -> Figure:
    if (X is None) != (y is None):
        raise ValueError("a summary plot needs both the points X and the values y")
    summary, curve = None, np.empty((0, 2))
    if runs_and_curve is not None:
        runs, curve = (np.reshape(dots, (-1, 2)) for dots in runs_and_curve)
        summary = (runs[:, :1], runs[:, 1])
    if X is not None and y is not None:
        coordinates = np.atleast_2d(model.coordinates(X))
        values = vector("y", with_rows_of("X", X, "y", y))
        if len(values) != len(coordinates):
            raise ValueError(f"expected {len(coordinates)} values in y, but found {len(values)}")
        summary = (coordinates, values) if model.rank > 0 else None

    shown = min(len(model.directions), _MOST_DIRECTIONS)
    panels = 1 + shown + (summary is not None)
    rows = -(-panels // _MOST_COLUMNS)
    columns = -(-panels // rows)
    letters = max((len(_shortened(name)) for name, _ in model.ranked_inputs), default=0)
    width = _PANEL[0] + _LETTER * letters
    figure = pyplot.figure(figsize=(width * columns, _PANEL[1] * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(panels)]
    _spectrum(axes[0], model)
    for direction in range(shown):
        _weights(axes[1 + direction], model, direction, margins)
    if summary is not None:
        _summary(figure, axes[-1], *summary)
    if len(curve):
        axes[-1].plot(*curve.T, color="black", linewidth=1.2, label="model")
        axes[-1].legend()
    return figure


def _spectrum(axes: Axes, model: Model) -> None:
    values = model.eigenvalues[: model.rank + _EIGENVALUES_PAST_RANK]
    places = np.arange(1, len(values) + 1)
    for label, chosen in [("kept", places <= model.rank), ("cut off", places > model.rank)]:
        if (visible := chosen & (values > 0)).any():
            axes.semilogy(places[visible], values[visible], "o", label=label)
            axes.legend()
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    title = "Spectrum" if model.rank else "No direction was found"
    axes.set(title=title, xlabel="direction", ylabel="eigenvalue")


def _weights(axes: Axes, model: Model, direction: int, margins: Array | None) -> None:
    weights = model.directions[direction]
    count = np.count_nonzero(weights)
    largest = np.argsort(-np.abs(weights), kind="stable")[: min(count, _MOST_WEIGHTS)]
    whiskers = None if margins is None else margins[direction, largest]
    axes.barh(range(len(largest)), weights[largest], xerr=whiskers)
    names = [_shortened(model.names[place]) for place in largest]
    axes.set_yticks(range(len(largest)), names, parse_math=False, usetex=False)
    axes.invert_yaxis()
    axes.axvline(0, color="black", linewidth=0.8)
    part = f": {len(largest)} of {count} weights" if count > len(largest) else ""
    axes.set(title=f"Direction {direction + 1}{part}", xlabel="weight, on scaled inputs")


def _shortened(name: str) -> str:
    name = " ".join(name.split())
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def _summary(figure: Figure, axes: Axes, coordinates: Array, values: Array) -> None:
    axes.set(title="Summary plot", xlabel="coordinate along direction 1")
    if coordinates.shape[1] == 1:
        axes.scatter(coordinates[:, 0], values, s=10)
        axes.set_ylabel("f")
    else:
        dots = axes.scatter(coordinates[:, 0], coordinates[:, 1], c=values, s=10)
        axes.set_ylabel("coordinate along direction 2")
        figure.colorbar(dots, ax=axes, label="f")
