"""The estimate of the hypervolume beside exact values, and beside moocore's estimate, on fronts of several shapes."""

import time

import moocore
import numpy as np

from autonsga.indicators.sampling import union_of_boxes

# Objectives and points, for which the exact value is quick.
SIZES = [(5, 300), (7, 60), (10, 22), (15, 12), (20, 12), (31, 12)]
FRONTS = 4


def shapes(generator, points, objectives):
    """The sides of the boxes between each point and the reference point."""
    sphere = np.abs(generator.normal(size=(points, objectives)))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    simplex = generator.dirichlet(np.ones(objectives), points)
    return 1.1 - sphere, sphere + 0.1, 1.1 - simplex, simplex, (1.1 - sphere) * np.geomspace(1, 1000, objectives)


def timed(function, *arguments, **options):
    started = time.process_time()
    return function(*arguments, **options), time.process_time() - started


def main():
    generator = np.random.default_rng(1)
    union_of_boxes(np.ones((1, 3)))  # compiles
    print("objectives  points  worst error  moocore's  time over moocore's")
    for objectives, points in SIZES:
        rows = []
        for sides in (one for _ in range(FRONTS) for one in shapes(generator, points, objectives)):
            exact = moocore.hypervolume(-sides, ref=0)
            ours, our_time = timed(union_of_boxes, sides)
            theirs, their_time = timed(moocore.hv_approx, -sides, ref=0, nsamples=2**16)
            rows.append((abs(ours / exact - 1), abs(theirs / exact - 1), our_time, their_time))
        (ours, theirs), (our_time, their_time) = np.max(rows, axis=0)[:2], np.sum(rows, axis=0)[2:]
        print(f"{objectives:10} {points:7} {ours:12.2%} {theirs:10.2%} {our_time / their_time:20.1f}")


if __name__ == "__main__":
    main()
