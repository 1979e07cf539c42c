"""A stand-in for a simulator: stirred tanks in series, in which A turns into B, and B decays.

It knows nothing of autonsga. It reads design.json, prints its results, and fails where its iteration does not settle.
"""

import json
import sys
from math import exp

# The rate of A -> B at 350 K per hour, the share of that at which B decays, and the price.
CATALYSTS = {"Ni": (0.8, 0.10, 1.0), "Pd": (2.0, 0.05, 2.4), "Pt": (3.5, 0.07, 3.6)}
FEED, COOLANT, HEATING, LIMIT = 340, 320, 70, 370  # kelvins


def tank(inflow, temperature, hours, speed, cooling):
    """What is left of A, and the temperature, by a fixed-point iteration on the heat balance."""
    now = temperature
    for _ in range(25):
        left = inflow / (1 + hours * speed * exp(5000 * (1 / 350 - 1 / now)))
        before, now = now, (temperature + HEATING * (inflow - left) + cooling * COOLANT) / (1 + cooling)
        if abs(now - before) < 1e-6:
            return left, now
    sys.exit("the heat balance did not converge")


def simulate(rate, stages, pipe, catalyst, length, coolant):
    speed, decay, price = CATALYSTS[catalyst]
    volume = pipe**2 * length
    a, b, temperature, peak = 1.0, 0.0, FEED, FEED
    for _ in range(stages):
        left, temperature = tank(a, temperature, volume / rate, speed, coolant / rate / stages)
        b = (b + a - left) / (1 + decay * (a - left) / left)
        a, peak = left, max(peak, temperature)
    return {
        "cost": stages * (0.5 + price * volume) + 2 * coolant,
        "product": rate * b,
        "overheat": peak - LIMIT,
        "outlet": temperature - 350,  # the next unit takes its feed at 350 K
        "conversion": 1 - a,
    }


if __name__ == "__main__":
    with open("design.json") as file:
        for name, value in simulate(**json.load(file)).items():
            print(f"{name} = {value}")
