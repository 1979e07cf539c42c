"""A numba function runs inside the compiled loop, on threads, with no Python between evaluations."""

import numba
import numpy as np

import autonsga


@numba.njit
def kursawe(x):
    near = np.sum(-10 * np.exp(-0.2 * np.sqrt(x[:-1] ** 2 + x[1:] ** 2)))
    wavy = np.sum(np.abs(x) ** 0.8 + 5 * np.sin(x**3))
    return near, wavy


problem = autonsga.Problem(kursawe, bounds=[(-5, 5)] * 3)

if __name__ == "__main__":
    result = autonsga.run(problem, "robust", seed=1)
    print(f"{len(result.objectives)} points, from {result.objectives[0]} to {result.objectives[-1]}")
