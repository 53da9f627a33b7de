"""The light that a mirror of 60 quarter-wave layers lets through near the edge of its band.

It is the mean transmittance from 630 to 660 nm for a design at 550 nm, by transfer matrices.
The inputs are each layer's thickness, within 5%, and its refractive index, within 1.5%.
"""

import numpy as np

from .simulator import Array, Simulator

LAYERS, GLASS = 60, 1.52


def build() -> Simulator:
    design, wavelengths = np.tile([2.3, 1.46], LAYERS // 2), np.linspace(630, 660, 61)

    def f(x: Array) -> float:
        thicknesses, indices = 550 / 4 / design * x[:LAYERS], design * x[LAYERS:]
        electric = np.ones(len(wavelengths), complex)
        magnetic = GLASS * electric
        for thickness, index in zip(thicknesses, indices, strict=True):
            phase = 2 * np.pi * index * thickness / wavelengths
            electric, magnetic = (
                np.cos(phase) * electric + 1j * np.sin(phase) / index * magnetic,
                1j * index * np.sin(phase) * electric + np.cos(phase) * magnetic,
            )
        return float(np.mean(4 * GLASS / abs(electric + magnetic) ** 2))

    return Simulator(f, [(0.95, 1.05)] * LAYERS + [(0.985, 1.015)] * LAYERS)
