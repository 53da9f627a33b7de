"""Real models with many inputs. Each is built when it is asked for, since some take a while."""

from collections.abc import Callable
from functools import partial

from . import chemistry, coating, diffusion, epidemic, grid, screening, truss
from .simulator import Array, Simulator

SIMULATORS: dict[str, Callable[[], Simulator]] = {
    "kl_long": partial(diffusion.build, 1.0),
    "kl_short": partial(diffusion.build, 0.01),
    "ignition": chemistry.ignition,
    "psr": chemistry.stirred_reactor,
    "grid300": grid.build,
    "truss": truss.build,
    "morris": screening.morris,
    "sobol_g": screening.sobol_g,
    "epidemic": epidemic.build,
    "coating": coating.build,
}

__all__ = ["SIMULATORS", "Array", "Simulator"]
