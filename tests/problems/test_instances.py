"""The TSP, the knapsack and the flow shop: their values, their files and their names."""

import itertools
import math
import pickle
from pathlib import Path

import moocore
import numpy as np
import pytest

from autonsga.algorithms.configuration import Configuration
from autonsga.common.errors import UserError
from autonsga.problems.benchmarks.tsplib import read_distances
from autonsga.problems.names import anchored, names_files, resolve, resolve_one

CITIES = [(0, 0), (30.5, 40), (60, 0), (35, -20), (10, -7.25)]
KNAPSACK = "4 2\n7\n3 10 1\n4 1 12\n2 5 5\n5 11 2\n3\n16 7\n11 13\n6 17\n"
TIMES = [[5, 2, 7], [3, 8, 1]]
TAILLARD = """number of jobs, number of machines, initial seed, upper bound and lower bound :
           3           2   123456789          15          14
processing times :
  5  2  7
  3  8  1
"""


def tsplib(places=CITIES, metric="EUC_2D"):
    rows = "".join(f"{number} {x} {y}\n" for number, (x, y) in enumerate(places, 1))
    return f"NAME: a\nTYPE: TSP\nDIMENSION: {len(places)}\nEDGE_WEIGHT_TYPE : {metric}\nNODE_COORD_SECTION\n{rows}EOF\n"


def saved(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(text.encode())
    return Path(name)


def schedule(times, order):
    ends = {}
    for place, job in enumerate(order):
        for machine, row in enumerate(times):
            ends[place, machine] = max(ends.get((place - 1, machine), 0), ends.get((place, machine - 1), 0)) + row[job]
    last = [ends[place, len(times) - 1] for place in range(len(order))]
    return [last[-1], sum(last)]


def test_tours_have_their_rounded_lengths(here):
    maps = [CITIES, CITIES[1::2] + CITIES[::2], [(y, 2 * x) for x, y in CITIES]]
    problem = resolve_one("TSP:" + ",".join(str(saved(f"{n}.tsp", tsplib(one))) for n, one in enumerate(maps)))
    for tour in itertools.permutations(range(5)):
        legs = list(itertools.pairwise([*tour, tour[0]]))
        expected = [sum(int(math.dist(one[a], one[b]) + 0.5) for a, b in legs) for one in maps]
        assert problem.evaluate(tour)[0].tolist() == expected


@pytest.mark.parametrize(
    "metric, places, length",
    [
        ("CEIL_2D", [(0, 0), (1, 1)], 2),
        ("MAN_2D", [(0, 0), (3, 4.6)], 8),
        ("MAX_2D", [(0, 0), (3, 4.6)], 5),
        # The first two cities of TSPLIB's att48, burma14 and ulysses16.
        ("ATT", [(6734, 1453), (2233, 10)], 1495),
        ("GEO", [(16.47, 96.10), (16.47, 94.44)], 153),
        ("GEO", [(38.24, 20.42), (39.57, 26.15)], 509),
    ],
)
def test_tsplibs_metrics(here, metric, places, length):
    assert read_distances(saved("a.tsp", tsplib([*places, (5, 5)], metric)))[0, 1] == length


@pytest.mark.parametrize(
    "layout, numbers",
    [
        ("FULL_MATRIX", "0 1 2 3\n1 0 4 5\n2 4 0 6\n3 5 6 0"),
        ("UPPER_ROW", "1 2 3\n4 5\n6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_COL", "1 2 4 3 5 6"),
        ("LOWER_DIAG_ROW", "0 1 0 2 4\n0 3 5 6 0"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
    ],
)
def test_explicit_distances(here, layout, numbers):
    header = f"DIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {layout}\nEDGE_WEIGHT_SECTION\n"
    path = saved("a.tsp", f"{header}{numbers}\nDISPLAY_DATA_SECTION\n1 5 5\n")
    assert read_distances(path).tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def test_a_knapsack_maximises_and_has_its_exact_front(here):
    problem = resolve_one(f"knapsack:{saved('a.in', KNAPSACK)}")
    packings = np.array(list(itertools.product([0.0, 1.0], repeat=4)))
    profits, overweight = problem.evaluate(packings), problem.measure(packings)[1][:, 0]
    assert np.array_equal(profits, packings @ [[10, 1], [1, 12], [5, 5], [11, 2]])
    assert np.array_equal(overweight, packings @ [3, 4, 2, 5] - 7)
    best = moocore.filter_dominated(profits[overweight <= 0], maximise=True)
    found = Configuration("nsga2").algorithm().run(problem, seed=1, evaluations=500).objectives
    assert set(map(tuple, best)) == set(map(tuple, problem.true_front())) == set(map(tuple, found))


@pytest.mark.parametrize(
    "text",
    [
        TAILLARD,
        "3 2\n5 2 7\n3 8 1",
        "3 2\n5 3\n2 8\n7 1\n",
        "Instance one of 1978\n3 2\n0 5 1 3\n0 2 1 8\n0 7 1 1\n",
        "\ufeffShop floor;;\r\n3;2;\r\n;;\r\n5,0;2,0;7,0\r\n3,0;8,0;1,0\r\n",
        '"3","2",\n# in minutes\n5, 2, 7\n3,8,1\n',
    ],
)
def test_a_flow_shop_in_each_form(here, text):
    problem = resolve_one(f"flowshop:{saved('a.txt', text)}")
    for order in itertools.permutations(range(3)):
        assert problem.evaluate(order)[0].tolist() == schedule(TIMES, order)


@pytest.mark.parametrize("seed", range(3))
def test_generated_instances_have_the_values_of_their_tables(seed):
    order = np.random.default_rng(seed).permutation(9)
    shop = resolve_one(f"flowshop:n=9,machines=12,seed={seed}")
    assert shop.evaluate(order)[0].tolist() == schedule(shop.settings["times"], order)
    sack = resolve_one(f"knapsack:n=9,m=5,seed={seed}")
    assert np.array_equal(sack.evaluate(order % 2)[0], order % 2 @ sack.settings["items"][:, 1:])


def test_a_seed_always_names_the_same_instance():
    assert resolve_one("flowshop:n=3,machines=1").settings["times"].tolist() == [[38, 13, 73]]
    problems = resolve(["TSP:n=5,seed=1-3", "tsp:seed=2,n=5", "knapsack:seed=1-2"])
    assert len(problems) == len({problem.identity() for problem in problems}) == 5
    assert [resolve_one(problem.address()).identity() for problem in problems] == [one.identity() for one in problems]


@pytest.mark.parametrize(
    "kind, text, message",
    [
        ("TSP", tsplib().replace("60 0", "6O 0"), "line 8: '6O'"),
        ("TSP", tsplib().replace("60 0", "60"), "line 8: expected a city"),
        ("TSP", tsplib().replace("60 0", "nan 0"), "line 8: 'nan'"),
        ("TSP", tsplib().replace("60 0", "1,060 0"), "line 8: the comma"),
        ("TSP", tsplib().replace("3 60", "2 60"), "line 8: city 2 appears twice"),
        ("TSP", tsplib().replace("3 60", "7 60"), "line 8: there is no city 7"),
        ("TSP", tsplib().replace("3 60 0\n", ""), "line 9: the cities end after 4 of 5"),
        ("TSP", tsplib().replace("ION: 5", "ION: 4"), "line 10: there are more cities"),
        ("TSP", tsplib().replace("ION: 5", "ION: 85900"), "line 3: the number of cities"),
        ("TSP", tsplib(metric="XRAY1"), "line 4: EDGE_WEIGHT_TYPE XRAY1"),
        ("TSP", KNAPSACK, "line 1: the header has no"),
        ("knapsack", KNAPSACK.replace("2 5 5\n", ""), "line 6: expected an item's"),
        ("knapsack", KNAPSACK.replace("4 2", "3 2"), "line 6: expected the size of the exact front"),
        ("knapsack", KNAPSACK.replace("4 1 12", "x 1 12"), "line 4: 'x'"),
        ("knapsack", KNAPSACK.removesuffix("6 17\n"), "line 9: the file ends after 2 of 3"),
        ("knapsack", "\n", "is empty"),
        ("flowshop", TAILLARD.replace("  8  1", "  8"), "line 5: expected a machine's times: 3 numbers"),
        ("flowshop", TAILLARD.replace("  2  7", "  2"), "line 4: expected a machine's times"),
        ("flowshop", TAILLARD.replace("  2  7", "  2 #DIV/0!"), "line 4: '#DIV/0!'"),
        ("flowshop", TAILLARD.replace("  8", " -8"), "line 5: '-8'"),
        ("flowshop", TAILLARD.removesuffix("  3  8  1\n"), "line 4: the times end after 1 of 2"),
        ("flowshop", TAILLARD + "4 4 4\n", "line 6: "),
        ("flowshop", "3 2\n0 5 1 3\n1 2 0 8\n0 7 1 1\n", "line 3: this job visits"),
    ],
)
def test_a_damaged_file_is_refused_with_its_line(here, kind, text, message):
    saved("bad", text)
    with pytest.raises(UserError, match=message):
        resolve("TSP:bad,bad" if kind == "TSP" else f"{kind}:bad")


def test_patterns_and_selections(here):
    def names(text):
        return [problem.name.partition(":")[2] for problem in resolve(text)]

    for name in ("ta10", "ta2"):
        saved(f"shops/{name}.txt", TAILLARD)
    saved("all.txt", TAILLARD * 3)
    for name in ("a1", "a2", "b1", "b2"):
        saved(f"{name}.tsp", tsplib())
    assert names("flowshop:shops/*.txt") == ["ta2", "ta10"]
    assert names("flowshop:all.txt") == ["all:1", *names("flowshop:all.txt:2-3")] == ["all:1", "all:2", "all:3"]
    assert names("TSP:a?.tsp,b?.tsp") == ["a1,b1", "a2,b2"]
    assert names("TSP:a1.tsp,b?.tsp") == ["a1,b1", "a1,b2"]
    assert len(names("TSP:*.tsp")) == 6
    saved("small.tsp", tsplib(CITIES[:4]))
    for text, cause in {
        "TSP:a1.tsp": "a file for each objective",
        "TSP:a1.tsp,small.tsp": "same number of cities",
        "TSP:a?.tsp,*.tsp": "equally many",
        "flowshop:all.txt:4": "instances 1 to 3",
        "flowshop:none*.txt": "no file matches",
        "flowshop:seed=5-1": "rising span",
        "knapsack:absent.in": "cannot read",
    }.items():
        with pytest.raises(UserError, match=cause):
            resolve(text)


def test_an_instance_can_be_found_again_and_knows_when_its_file_changed(here, monkeypatch):
    folder = here / "runs, [old]"
    saved(folder / "all.txt", TAILLARD * 2)
    saved(folder / "a.tsp", tsplib())
    for text in ("flowshop:all.txt:2", "flowshop:a*.txt:2", "TSP:a.tsp,a.tsp"):
        problem = resolve_one(anchored(text, folder))
        assert names_files(text) and resolve_one(problem.address()).identity() == problem.identity()
    assert anchored("flowshop:n=5", folder) == "flowshop:n=5" and anchored("a.py:b", folder) == f"{folder}/a.py:b"
    copy = pickle.dumps(problem)
    saved(folder / "a.tsp", tsplib(CITIES[::-1]))
    assert resolve_one(problem.address()).identity() != problem.identity() == pickle.loads(copy).identity()
