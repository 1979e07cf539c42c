"""Slow and plain versions of what the engine does fast, written from the definitions."""

import numpy as np

import autonsga
from autonsga.algorithms.template import SUPPLIERS
from autonsga.engine.state import Run
from autonsga.problems.names import resolve_one


def dominates(first, second):
    return bool((first <= second).all() and (first < second).any())


def crowding(points):
    distance = np.zeros(len(points))
    for values in points.T:
        order = np.argsort(values)
        distance[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / (np.ptp(values) or 1)
        distance[order[[0, -1]]] = np.inf
    return distance


def without_the_least(points, keep, score):
    """The positions left after dropping the point of least score again and again."""
    alive = list(range(len(points)))
    while len(alive) > keep:
        alive.pop(int(np.argmin(score(points[alive]))))
    return alive


def on_sphere(generator, count, objectives):
    points = np.abs(generator.standard_normal((count, objectives)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def scripted(points):
    """A problem that gives these objectives in turn, whatever it is asked."""
    rows = iter(points)
    return autonsga.Problem(lambda x: next(rows), [(0, 1)], objectives=points.shape[1])


def workspace(bounds, rows, seed=1):
    problem = autonsga.Problem(lambda x: (0, 0), bounds, objectives=2)
    return Run(resolve_one(problem), rows, rows, seed, SUPPLIERS)


def as_set(points):
    return set(map(tuple, points))
