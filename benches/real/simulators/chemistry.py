"""Methane in air under GRI-Mech 3.0 (Smith et al.), with its 325 rates within a factor of 2."""

import math

import cantera
import numpy as np
from scipy.integrate import solve_ivp
from scipy.linalg import lu_factor, lu_solve

from .simulator import Array, Simulator


def ignition() -> Simulator:
    """The logarithm of the seconds from 1400 K to 1800 K. Inputs are log2 of the multipliers."""
    gas = cantera.Solution("gri30.yaml", transport_model=None)

    def f(x: Array) -> float:
        for reaction, exponent in enumerate(x):
            gas.set_multiplier(2.0**exponent, reaction)
        gas.TPX = 1400.0, cantera.one_atm, "CH4:1, O2:2, N2:7.52"
        reactor = cantera.IdealGasConstPressureReactor(gas, clone=False)
        network = cantera.ReactorNet([reactor])
        while True:
            time, temperature = network.time, reactor.T
            network.step()
            if reactor.T >= 1800:
                return math.log(np.interp(1800, [temperature, reactor.T], [time, network.time]))

    return Simulator(f, [(-1.0, 1.0)] * gas.n_reactions)


def stirred_reactor() -> Simulator:
    """The logarithm of the share of NO after 2 ms at 1800 K. Inputs are ln of the multipliers."""
    state, seconds = (1800.0, cantera.one_atm), 2e-3
    gas = cantera.Solution("gri30.yaml", transport_model=None)
    gas.set_equivalence_ratio(1.2, "CH4", "O2:1, N2:3.76")
    inflow, output = gas.Y, gas.species_index("NO")
    yields = gas.product_stoich_coeffs - gas.reactant_stoich_coeffs
    yields = gas.molecular_weights[:, None] * yields
    is_present = np.array([name != "AR" for name in gas.species_names])

    def imbalance(shares: Array, multipliers: Array) -> Array:
        gas.set_unnormalized_mass_fractions(shares)
        gas.TP = state
        rates = multipliers * gas.net_rates_of_progress * seconds / gas.density
        result: Array = inflow - shares + yields @ rates
        return result

    def jacobian(shares: Array, multipliers: Array) -> Array:
        steps, base = 1e-6 * abs(shares) + 1e-14, imbalance(shares, multipliers)
        changes = [imbalance(shares + step, multipliers) - base for step in np.diag(steps)]
        result: Array = np.transpose(changes) / steps
        return result

    def steady(start: Array, multipliers: Array) -> Array:
        # Chord steps first, and Newton's own if those diverge.
        for reuses in (8, 1):
            shares: Array = start
            for count in range(100):
                if count == 0 or count % reuses == reuses - 1:
                    factor = lu_factor(jacobian(shares, multipliers), check_finite=False)
                step = lu_solve(factor, imbalance(shares, multipliers), check_finite=False)
                step *= is_present
                if not abs(step).max() < 0.5:
                    break
                shares = np.maximum(shares - step, 0.2 * shares)
                if np.all(abs(step) <= 1e-9 * shares + 1e-18):
                    return np.asarray(shares, np.float64)
        return np.full_like(start, np.nan)

    gas.TPY = *state, inflow
    gas.equilibrate("TP")
    ones = np.ones(gas.n_reactions)
    path = solve_ivp(lambda _, y: imbalance(y, ones), (0, 30), gas.Y, "BDF", atol=1e-14, rtol=1e-5)
    nominal = steady(np.maximum(path.y[:, -1], 0), ones)
    return Simulator(
        lambda x: float(np.log(steady(nominal, np.exp(x))[output])),
        [(-math.log(2), math.log(2))] * gas.n_reactions,
    )
