"""The voltage at the weakest bus of the IEEE 300-bus grid (from PYPOWER), with loads within 5%."""

import numpy as np
from pypower import api
from scipy.sparse import bmat
from scipy.sparse.linalg import splu

from .simulator import Array, Simulator


def build() -> Simulator:
    case = api.ext2int(api.case300())
    buses, generators, base = case["bus"].astype(float), case["gen"], case["baseMVA"]
    slack, held, loaded = api.bustypes(buses, generators)
    admittance = api.makeYbus(base, buses, case["branch"])[0].tocsr()
    nominal = api.makeSbus(base, buses, generators)
    start = buses[:, 7] * np.exp(1j * np.radians(buses[:, 8]))
    at = generators[:, 0].astype(int)
    start[at] *= generators[:, 5] / abs(start[at])
    start = api.newtonpf(admittance, nominal, start, slack, held, loaded, api.ppoption(VERBOSE=0))[
        0
    ]

    turning = np.r_[held, loaded]
    by_size, by_angle = (part.tocsr() for part in api.dSbus_dV(admittance, start))
    blocks = [
        [by_angle[turning][:, turning].real, by_size[turning][:, loaded].real],
        [by_angle[loaded][:, turning].imag, by_size[loaded][:, loaded].imag],
    ]
    chord = splu(bmat(blocks).tocsc())
    active, reactive = np.flatnonzero(buses[:, 2]), np.flatnonzero(buses[:, 3])
    weakest = loaded[np.argmin(abs(start[loaded]))]

    def f(x: Array) -> float:
        power = nominal.copy()
        power[active] -= (x[: len(active)] - 1) * buses[active, 2] / base
        power[reactive] -= 1j * (x[len(active) :] - 1) * buses[reactive, 3] / base
        sizes, angles = abs(start), np.angle(start)
        for _ in range(200):
            voltages = sizes * np.exp(1j * angles)
            excess = voltages * np.conj(admittance @ voltages) - power
            mismatch = np.r_[excess[turning].real, excess[loaded].imag]
            if abs(mismatch).max() < 1e-8:
                return float(abs(voltages[weakest]))
            if abs(mismatch).max() > 1e3:
                break
            step = chord.solve(mismatch)
            angles[turning] -= step[: len(turning)]
            sizes[loaded] -= step[len(turning) :]
        return np.nan

    return Simulator(f, [(0.95, 1.05)] * (len(active) + len(reactive)))
