import moocore
import numpy as np
import pytest
from oracles import on_sphere
from pymoo.indicators.igd import IGD
from pymoo.indicators.igd_plus import IGDPlus

import autonsga
from autonsga import UserError, indicators
from autonsga.indicators import Reference, cost, hypervolume, measure
from autonsga.indicators.references import parse_scale, scale_text

LINE = np.array([[0, 1], [0.5, 0.5], [1, 0]])


def test_hypervolumes_worked_by_hand():
    assert hypervolume([[2, 2]], [1, 1]) == 0
    assert hypervolume([[0.5, 0.5], [2, 0]], [1, 1]) == 0.25
    assert hypervolume([(6, 6.5), (5, 7), (4, 6.5), (3, 7.5), (2, 7.5)], [7, 8.5]) == 8
    assert hypervolume([(30, 300), (40, 500)], [0, 600], maximize=[True, False]) == 10_000


@pytest.mark.parametrize("objectives", [2, 3, 10])
def test_a_front_equal_to_the_reference_is_perfect(objectives):
    front = on_sphere(np.random.default_rng(1), 100, objectives)
    assert set(measure(front, front, names=["relative_hv", "epsilon", "igd", "IGD+"]).values()) == {0}


def test_distances_agree_with_pymoo_and_the_definition():
    generator = np.random.default_rng(2)
    front, reference = on_sphere(generator, 30, 3) * 1.1, np.vstack([np.eye(3), on_sphere(generator, 200, 3)])
    units = np.array([1, 50, 1e-3])
    assert indicators.igd(front * units, reference * units) == pytest.approx(IGD(reference)(front))
    assert indicators.igd_plus(-front, -reference, maximize=True) == pytest.approx(IGDPlus(reference)(front))
    assert indicators.epsilon(front, reference) == pytest.approx(
        (front[:, None] - reference).max(axis=2).min(axis=0).max()
    )


def test_one_name_is_a_list_of_one_and_a_front_is_no_reference_point():
    assert measure(LINE[::2], LINE, names="epsilon") == {"epsilon": 0.5}
    with pytest.raises(UserError, match="one reference point, not 3"):
        hypervolume(LINE, LINE + 1)


def test_spreads_worked_by_hand():
    assert indicators.spread(LINE, LINE) == 0 and indicators.spread(LINE[:1], LINE) == 1
    # In units of 0.1 * sqrt(2): the ends are missed by 1 and 2, and the gaps are 2 and 5.
    assert indicators.spread([[0.3, 0.7], [0.1, 0.9], [0.8, 0.2]], LINE) == pytest.approx((3 + 3) / (3 + 7))
    # One corner is missed by as much as the two points lie apart.
    assert indicators.spread(np.eye(3)[:2], np.eye(3)) == pytest.approx(1 / 3)


def test_one_large_objective_does_not_spoil_the_hypervolume():
    for count in (17, 110):  # exact, and estimated
        front, units = on_sphere(np.random.default_rng(count), count, 7), np.array([1000, *[1] * 6])
        exact = 1000 * moocore.hypervolume(front, ref=1.1)
        assert hypervolume(front * units, 1.1 * units) == pytest.approx(exact, rel=0.005)


def by_inclusion_and_exclusion(sides):
    boxes, signs = np.full((1, sides.shape[1]), np.inf), np.array([-1])
    for box in sides:
        boxes, signs = np.vstack([boxes, np.minimum(boxes, box)]), np.append(signs, -signs)
    return signs[1:] @ boxes[1:].prod(axis=1)


@pytest.mark.parametrize("objectives", [11, 20, 32])
def test_the_stated_error_holds_for_any_shape_and_scale(objectives):
    generator = np.random.default_rng(objectives)
    sphere, uniform = on_sphere(generator, 14, objectives), generator.random((14, objectives))
    for sides in (1.1 - sphere, sphere, uniform**6, 1 + 1e-3 * uniform, 0.01 + np.eye(objectives)[:14]):
        sides = sides * 10 ** generator.uniform(-5, 5, objectives)
        estimate = hypervolume(-sides, np.zeros(objectives))
        assert estimate / by_inclusion_and_exclusion(sides) == pytest.approx(1, abs=0.005)
        assert estimate / hypervolume(-sides[::-1], np.zeros(objectives)) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("is_hollow", [True, False])  # the front fills 78% of its box, or 13%
def test_the_stated_error_holds_for_a_very_large_front(is_hollow):
    sphere, units = on_sphere(np.random.default_rng(1), 10_100, 5), np.array([1, 1e3, 1, 1e-2, 1])
    front = (sphere - 1 if is_hollow else -sphere) * units
    assert hypervolume(front, np.zeros(5)) == pytest.approx(moocore.hypervolume(front, ref=0), rel=0.005)


def test_a_large_offset_does_not_change_the_scores():
    def scores(offset, factor):
        fronts = [offset + factor * front for front in (LINE, LINE * 0.5 + 0.5)]
        reference = Reference.estimated(fronts[0], np.vstack(fronts))
        return [reference.measure(front, ["hv"])["hv"] for front in fronts]

    assert scores(0, 1) == pytest.approx([0.46, 0.1725]) and scores(1e9, 1e-4) == pytest.approx(scores(0, 1), rel=0.01)


def test_a_known_hypervolume_stands_in_for_a_front():
    reference = parse_scale(scale_text(Reference.of_volume(np.array([0, 0]), np.array([2, 20]), 0.4, 1.1)))
    measured = reference.measure(np.array([[1, 10]]), ["relative_hv", "log_hv_gap"])
    assert list(measured.values()) == pytest.approx([0.1, -1]) and not reference.is_estimated
    with pytest.raises(UserError, match="needs the points"):
        reference.measure(LINE, ["igd"])


def test_the_tuning_cost_orders_every_kind_of_run():
    def of(front, violation=0):
        value = Reference(LINE).measure(np.reshape(front, (-1, 2)), ["continued_hv"])["continued_hv"]
        return cost("continued_hv", value, violation)

    costs = [
        of([-1, -1]),
        of(LINE),
        of([0.9, 0.9]),
        of([2, 2]),
        of([3, 3]),
        of([1e99, 0]),
        of([], 1e-9),
        of([], 5),
        of([], np.inf),
    ]
    assert costs == sorted(set(costs)) and costs[1] == 0 and costs[-1] == 3


@pytest.mark.parametrize(
    ("front", "reference", "message"),
    [
        ([[1, 2, 3]], LINE, "3 objectives where 2"),
        ([[np.nan, 1]], LINE, "finite"),
        ([[1, 2], [3]], LINE, "as many in each row"),
        (LINE, np.empty((0, 2)), "no points"),
        (LINE, [[0, 1], [1, 1]], "only one value of objective 2"),
        (LINE, [[0, 1], [1, 0]], "hypervolume of 0"),
    ],
)
def test_bad_fronts(front, reference, message):
    with pytest.raises(UserError, match=message):
        measure(front, reference)


@pytest.mark.parametrize("front", [[], [[0, 1], [np.inf, 0]], [[0, 1], [1, np.nan]]])
def test_a_problems_bad_reference_front_is_refused(front):
    with pytest.raises(UserError, match=r"reference.front"):
        problem = autonsga.Problem(lambda x: (x[0], 1 - x[0]), [(0, 1)], reference_front=front)
        autonsga.compare(["nsga2"], problem, runs=1, evaluations=100, workers=1)
