"""What every model here is."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Simulator:
    """A function of independent uniform inputs. It returns NaN where it fails."""

    f: Callable[[Array], float]
    bounds: list[tuple[float, float]]

    def in_units(self, scaled: Array) -> Array:
        """The points that these are on a scale from -1 to 1."""
        lower, upper = np.transpose(self.bounds)
        points: Array = (lower + upper) / 2 + (upper - lower) / 2 * scaled
        return points
