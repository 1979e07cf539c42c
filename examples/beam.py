"""The welded beam of Deb and Sundar (2006): the cheapest and the stiffest beam that carries 6,000 lb.

autonsga tune --problem beam.py:problem --evaluations 5000 --out beam-tuning
"""

from math import hypot, sqrt

import autonsga

LOAD, OVERHANG = 6000, 14  # pounds, inches


def beam(x):
    weld, length, height, thickness = x.tolist()
    cost = 1.10471 * weld**2 * length + 0.04811 * height * thickness * (OVERHANG + length)
    deflection = 2.1952 / (height**3 * thickness)

    radius = hypot(length, weld + height) / 2
    inertia = sqrt(2) * weld * length * (length**2 / 12 + (weld + height) ** 2 / 4)
    direct = LOAD / (sqrt(2) * weld * length)
    twisting = LOAD * (OVERHANG + length / 2) * radius / inertia
    shear = sqrt(direct**2 + twisting**2 + length * direct * twisting / radius)
    bending = 6 * LOAD * OVERHANG / (height**2 * thickness)
    buckling = 64746.022 * (1 - 0.0282346 * height) * height * thickness**3

    # Each must be <= 0. Violations are added up, so each is a share of its limit.
    return [cost, deflection], [shear / 13600 - 1, bending / 30000 - 1, weld / thickness - 1, 1 - buckling / LOAD]


problem = autonsga.Problem(
    beam,
    bounds={"weld": (0.125, 5), "length": (0.1, 10), "height": (0.1, 10), "thickness": (0.125, 5)},
    objectives=["cost", "deflection"],
    constraints=4,
)
