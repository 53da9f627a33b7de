"""Which of the 325 reactions of GRI-Mech 3.0 control the ignition of methane?

Each rate may be half to twice its nominal value. Needs `pip install cantera`.
"""

import argparse
import functools
import math
import statistics
from pathlib import Path
from typing import Any

import cantera
import numpy as np
from numpy.typing import NDArray

import ridgefn as rf

START_KELVIN, IGNITED_KELVIN = 1400.0, 1800.0
# Ignition takes milliseconds.
LONGEST_SECONDS = 1.0


@functools.cache
def mechanism() -> Any:
    return cantera.Solution("gri30.yaml")


def log_ignition_delay(multipliers: NDArray[np.float64]) -> float:
    """ln of the seconds that stoichiometric methane and air take to ignite at 1 atm."""
    gas = mechanism()
    for reaction, multiplier in enumerate(multipliers):
        gas.set_multiplier(multiplier, reaction)
    gas.TPX = START_KELVIN, cantera.one_atm, "CH4:1, O2:2, N2:7.52"
    reactor = cantera.IdealGasConstPressureReactor(gas, clone=False)
    network = cantera.ReactorNet([reactor])
    while network.time < LONGEST_SECONDS:
        time, temperature = network.time, reactor.T
        network.step()
        if reactor.T >= IGNITED_KELVIN:
            crossing = np.interp(IGNITED_KELVIN, [temperature, reactor.T], [time, network.time])
            return math.log(crossing)
    return math.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=100, help="the most simulations in a run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="a run for each")
    parser.add_argument("--plot", type=Path, help="an image file for the last fit")
    parser.add_argument(
        "--reference",
        type=Path,
        help="gradients to compare with, in log2 of the multipliers: a CSV row each, no header",
    )
    arguments = parser.parse_args()

    # Some equations occur twice, so each name has the reaction's index.
    names = [f"{index}: {text}" for index, text in enumerate(mechanism().reaction_equations())]
    reference, sines = None, []
    if arguments.reference:
        gradients = np.loadtxt(arguments.reference, delimiter=",", ndmin=2)
        reference = np.linalg.svd(gradients, full_matrices=False)[2][0]

    for seed in arguments.seeds:
        fit = rf.learn(
            log_ignition_delay,
            [(0.5, 2.0)] * len(names),
            budget=arguments.budget,
            seed=seed,
            names=names,
            log_scales=True,
            catch=cantera.CanteraError,
        )
        line = f"seed {seed}: {fit.queries} simulations, rank {fit.rank}, {fit.verdict}"
        if reference is not None:
            sines.append(rf.subspace_distance(fit.directions[:1], reference))
            line += f", sine to the reference {sines[-1]:.3f}"
        print(line, flush=True)

    print(f"\n{fit}\n\nThe leading direction's largest weights:")
    for weights in fit.directions[:1]:
        for reaction in np.argsort(-np.abs(weights))[:8]:
            print(f"{weights[reaction]:+.3f}  {names[reaction]}")
    if sines:
        print(f"\nmedian sine {statistics.median(sines):.3f}, worst {max(sines):.3f}")
    if arguments.plot:
        fit.plot().savefig(arguments.plot)


if __name__ == "__main__":
    main()
