import random

import numpy as np
import pytest
from conftest import rows_of

import autonsga
from autonsga.variables import Category, Real

BOUNDS = {"dose": Real(0.01, 1, log=True), "heat": (0, 1), "salt": Category(["a", "b"])}


def measure(design):
    return design["dose"], 1 - design["dose"] + design["heat"] + (design["salt"] == "b")


def laboratory(make, rounds=14):
    """Tells in a shuffled order, and leaves one design of each round for later, or for ever."""
    shuffler, asked = random.Random(1), []
    for _ in range(rounds):
        asked += make().ask(5)
        search = make()
        designs = sorted(search.pending, key=str)
        shuffler.shuffle(designs)
        for design in designs[:4]:
            search.tell(dict(design), measure(design))
    return asked, make().result()


@pytest.mark.parametrize("configuration", ["auto", "--populationSize 8"])
def test_a_search_that_restarts_at_every_step_is_the_unbroken_one(here, configuration):
    options = {"objectives": 2, "evaluations": 62, "configuration": configuration}
    search = autonsga.Search(BOUNDS, **options)
    asked, result = laboratory(lambda: search)
    again, restarted = laboratory(lambda: autonsga.Search(BOUNDS, out="out", **options))
    assert len(asked) == 62 and asked == again and np.array_equal(result.objectives, restarted.objectives)
    assert result.evaluations == len(rows_of("out/evaluations.csv")) == 56
    assert [measure(design) for design in result.designs] == list(map(tuple, result.objectives.tolist()))

    larger = autonsga.Search(BOUNDS, out="out", **options | {"evaluations": 100})
    assert sorted(map(str, larger.pending)) == sorted(map(str, search.pending))
    more = larger.ask(100)
    assert len(more) == 38 and not [design for design in more if design in asked]
    assert len(autonsga.Search(BOUNDS, out="out", **options | {"evaluations": 100}).pending) == 44
    with pytest.raises(autonsga.UserError, match="Use the newer one"):
        larger.ask()


def test_failures_unasked_designs_and_mistakes():
    search = autonsga.Search([(0, 1)] * 2, objectives=2, evaluations=10, workers=None, start=[[0.5, 0.25]])
    first, second = search.ask(2)
    assert first.tolist() == [0.5, 0.25]
    search.tell(second, None)
    search.tell([0.1, 0.2], (1, 2))
    with pytest.raises(autonsga.UserError, match="told before"):
        search.tell(second, (1, 2))
    with pytest.raises(autonsga.UserError, match="outside its bounds"):
        search.tell([2, 0], (1, 2))
    with pytest.raises(autonsga.UserError, match="list of 2 objectives"):
        search.tell(first, (1, 2, 3))
    with pytest.raises(autonsga.UserError, match="unknown argument 'function'"):
        autonsga.Search([(0, 1)], objectives=2, function=measure)
    result = search.result()
    assert (result.evaluations, result.failures, result.variables.tolist()) == (2, 1, [[0.1, 0.2]])
    assert len(search.pending) == 1 and len(search.ask(20)) == 7


def test_a_design_that_is_never_told_does_not_hold_up_a_noisy_search():
    search = autonsga.Search([(0, 1)], objectives=2, evaluations=50, noisy=True)
    search.ask()
    while designs := search.ask(4):
        for x in designs:
            search.tell(x, (x[0], -x[0]))
    assert search.result().evaluations == 49
