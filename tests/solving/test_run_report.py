"""A run's report: its findings on folders of known content, and its page in real Chromium."""

import csv
import json
import re
import shlex
import shutil
from html import unescape
from io import StringIO

import moocore
import numpy as np
import pytest
from conftest import command, rows_of

import autonsga
from autonsga.files.csv_text import csv_text
from autonsga.solving.report import run_report
from autonsga.solving.report.calls import Calls
from autonsga.solving.report.convergence import hypervolume_shares
from autonsga.variables import Category, Integer, Real

HOSTILE = [
    "</script><script>window.hacked=1</script>",
    '<img src=x onerror="window.hacked=1">',
    '=HYPERLINK(1), "a" {{ 7*7 }} $(id) \'',
    "__proto__",
    "<!-- 重さ 😀 " + "long" * 60,
    "&amp; \\ \u2028 `${1}`",
]


def written(folder, objectives, designs, constraints=None, failures=None):
    """The folder of a run with these calls, which ended in another order."""
    count = len(objectives)
    constraints = np.empty((count, 0)) if constraints is None else np.array(constraints, float)
    failures = failures or [""] * count
    names = {"objectives": ["f1", "f2"], "variables": [f"x{n + 1}" for n in range(len(designs[0]))]}
    names["constraints"] = [f"g{n + 1}" for n in range(constraints.shape[1])]
    facts = {"problem": "P", "maximize": [False] * 2, "extras": [], "evaluations": count, "seed": 1, "flags": ""}
    facts |= {"equalities": [], "tolerances": []}
    (folder / "run.json").write_text(json.dumps(names | facts))
    header, points = [name for part in names.values() for name in part], np.array(objectives, float)
    rows = [[*f, *x, *g] for f, x, g in zip(points.tolist(), designs, constraints.tolist(), strict=True)]
    calls = [[n + 1, *rows[n], 0.5, failures[n]] for n in sorted(range(count), key=lambda n: n ^ 3)]
    (folder / "evaluations.csv").write_text(csv_text([["call", *header, "seconds", "failure"], *calls]))
    kept = np.flatnonzero((constraints <= 0).all(axis=1) & np.equal(failures, ""))
    front = kept[moocore.is_nondominated(points[kept])] if len(kept) else []
    (folder / "front.csv").write_text(csv_text([header, *(rows[n] for n in front)]))
    return folder


def words_of(folder):
    body = re.search(r"<body>(.*?)<script", run_report(folder), re.DOTALL)[1]
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def line(count=400, lift=0):
    share = np.random.default_rng(1).random(count)
    return np.column_stack([share, 1 - share + lift]), share[:, None].tolist()


@pytest.mark.parametrize("objectives", [2, 3, 6])
def test_the_curve_is_the_hypervolume_so_far(objectives):
    points, counts = np.random.default_rng(1).random((300, objectives)), np.array([10, 40, 150, 300])
    front = moocore.filter_dominated(points)
    scaled = (points - front.min(axis=0)) / np.ptp(front, axis=0)
    volumes = np.array([moocore.hypervolume(scaled[:count], ref=1.1) for count in counts])
    assert hypervolume_shares(points, counts) == pytest.approx(
        volumes / volumes[-1], abs=1e-12 if objectives < 4 else 0.03
    )


@pytest.mark.parametrize(
    "count, lift, advice",
    [
        (2000, 0, "are unlikely to help"),
        (400, np.linspace(1, 0, 400), "are likely to help"),
        (1000, np.repeat([0.006, 0], [500, 500]), "may help a little"),
        (400, np.repeat([0.3, 0], [240, 160]), "are likely to help"),
        (1, 0, "Too few calls"),
    ],
)
def test_the_advice_follows_the_last_gains(tmp_path, count, lift, advice):
    assert advice in words_of(written(tmp_path, *line(count, lift)))


def test_constraints_that_bind_are_told_from_the_rest(tmp_path):
    points, designs = line(lift=np.repeat([0.5, 0], [100, 300]))
    slack = np.column_stack([np.full(400, -3), 1e6 * (0.999 - points.sum(axis=1)), points[:, 0] - 0.75])
    words = words_of(written(tmp_path, points, designs, slack))
    assert re.search(r"g2 Binds 100% 0% .*g3 Binds in places \S+ 2\d% .*g1 Does not bind 0% 0% -3", words)


def test_an_equality_is_violated_on_both_sides(tmp_path):
    def halves(x):
        return {"f1": x[0], "f2": 1 - x[0], "balance": x[1] - 0.5}

    problem = autonsga.Problem(halves, [(0, 1)] * 2, objectives=["f1", "f2"], equalities=["balance"], tolerance=0.05)
    autonsga.run(problem, "nsga2", evaluations=100, out=tmp_path / "out")
    share = np.mean([abs(float(row["balance"])) > 0.05 for row in rows_of(tmp_path / "out" / "evaluations.csv")])
    assert share > 0.8 and f"balance An equality, within 0.05 100% {share:.0%} 0.04" in words_of(tmp_path / "out")


def test_a_run_without_a_feasible_design_names_the_constraint_and_the_nearest(tmp_path):
    points, designs = line()
    words = words_of(written(tmp_path, points, designs, np.column_stack([np.full(400, -1), 2 + points[:, 0]])))
    assert "No feasible design was found" in words and "g2 Never met 100%" in words
    assert f"came nearest call {points[:, 0].argmin() + 1} " in words


def test_failures_are_traced_to_their_variable_but_not_to_chance(tmp_path):
    random, points = np.random.default_rng(2), line()[0]
    designs = [[*random.random(20).tolist(), str(random.choice(["a,b", "c\nd", "e"]))] for _ in points]

    def words_for(fails):
        return words_of(written(tmp_path, points, designs, failures=["timed out" if fails(x) else "" for x in designs]))

    assert re.search(
        r"Where x7 is at least 0.[78]\d*, 100% of the calls failed, against 0%", words_for(lambda x: x[6] > 0.8)
    )
    assert "Where x21 is c d, 100% of" in words_for(lambda x: x[20] == "c\nd")
    for share in (0.005, 0.02, 0.3):
        assert "No single variable" in words_for(lambda x, share=share: random.random() < share)
    assert "Every call failed" in words_for(lambda x: True)


def test_many_calls_are_counted_exactly_and_give_a_small_page(tmp_path):
    points, designs = line(40_000)
    written(tmp_path, points, designs, failures=["exit status 3" if x > 0.7 else "" for (x,) in designs])
    with (tmp_path / "evaluations.csv").open("a") as file:
        file.write("40001,0.5,0.")  # a line that a crash tore
    calls = Calls(tmp_path / "evaluations.csv", 2, 1, np.empty(0), 0)
    assert (calls.count, calls.seconds, calls.failed.offered) == (40_000, 20_000, (points[:, 0] > 0.7).sum())
    assert np.array_equal(calls.objectives[calls.is_feasible], points[points[:, 0] <= 0.7])
    assert len(run_report(tmp_path)) < 300_000 and "spread along the front" in words_of(tmp_path)


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert program, "these tests need Chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def opened(browser):
    """Opens a folder's report. Any error on the page, or a request for anything else, fails the test."""
    faults, pages = [], []

    def open_page(folder, width=1280):
        page = browser.new_page(viewport={"width": width, "height": 2200}, offline=True, has_touch=width < 500)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.endswith("/report.html") or faults.append(request.url))
        page.goto((folder / "report.html").as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        assert page.evaluate("window.hacked") is None
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways"
        page.close()
    assert not faults


@pytest.fixture(scope="module", params=[2, 3, 6])
def run(request, tmp_path_factory):
    names = HOSTILE[: request.param]

    def simulation(design):
        turn, rate, stages, alloy = design.values()
        if stages == 5:
            return dict.fromkeys([*names, "<b>g"], np.nan) | {"@note": "<i>no"}
        values = np.cos(np.arange(len(names)) * (turn + rate) * stages)
        values[:2] = turn, np.sqrt(turn) + (alloy == HOSTILE[1]) * np.cos(9 * turn) / 20
        return dict(zip(names, values.tolist(), strict=True)) | {"<b>g": 0.1 - turn, "@note": alloy}

    variables = {"turn": Real(0, 2), "</td>rate": Real(1e-6, 1, log=True), "constructor": Integer(1, 5)}
    variables["-alloy"] = Category(HOSTILE[:3])
    problem = autonsga.Problem(simulation, variables, objectives=names, maximize=names[1], constraints=["<b>g"])
    folder = tmp_path_factory.mktemp("it's a <run>") / "out"
    with pytest.warns(match="evaluations failed"):
        autonsga.run(problem, "nsga2", evaluations=600, out=folder)
    return folder


def table_of(text):
    return list(csv.reader(StringIO(text, newline="")))


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return table_of(download.value.path().read_text(encoding="utf-8"))


def centre(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_in_a_browser(opened, run, width):
    page, (header, *front) = opened(run, width), table_of((run / "front.csv").read_text(encoding="utf-8"))
    assert page.text_content("#count") == f"{len(front)} designs"
    assert page.locator("#table th").all_text_contents()[1:3] == HOSTILE[:2]
    assert "constructor is at least 5, 100% of the calls failed" in page.text_content("#failures")
    assert "<b>g" in page.text_content("#constraints") and page.locator("#convergence .curve").is_visible()

    # The views are linked: a row's hover rings its dot and draws its line, and that dot leads back to the row.
    row = page.locator("#table tbody tr").first
    number = row.locator("td").first.text_content()
    row.locator("td").first.hover()
    assert page.get_attribute("#parallel .hovered", "d")
    dot = centre(page, "#scatter .hovered")
    page.mouse.move(*dot)
    assert page.text_content("#tip b").split()[1] == number and HOSTILE[1][:30] in page.text_content("#tip")
    (page.touchscreen.tap if width < 500 else page.mouse.click)(*dot)
    assert page.text_content("#design h3").split()[1] == number and "is-chosen" in row.get_attribute("class")

    # A drag in the scatter plot and one along an axis filter the table and the CSV.
    x, y = centre(page, "#scatter")
    drag(page, (x - 80, y), (x + width // 3, y))
    x, y = centre(page, "#parallel .handle >> nth=1")
    drag(page, (x, y - 155), (x, y + 40))
    limits = [float(page.locator("#limits input[type=number]").nth(place).input_value()) for place in range(4)]
    inside = [r for r in front if limits[0] <= float(r[0]) <= limits[1] and limits[2] <= float(r[1]) <= limits[3]]
    assert 0 < len(inside) < len(front) and page.text_content("#count").startswith(f"{len(inside)} of")
    assert page.locator("#table tbody tr").count() == len(inside)
    page.locator("#table th button").nth(2).dblclick()
    saved_header, *saved = downloaded(page)
    assert saved_header == header and sorted(saved) == sorted(inside)
    assert (np.diff([float(r[1]) for r in saved]) <= 0).all()

    if width > 500:
        picked = command(*shlex.split(page.text_content("#command code"))[1:]).stderr
        assert picked.split()[:2] == page.text_content("#design h3").split()[:2]

    page.click("#reset")
    page.click("#filters summary")
    page.get_by_label("-alloy", exact=True).and_(page.locator("select")).select_option(label=HOSTILE[1])
    count = sum(r[header.index("'-alloy")] == HOSTILE[1] for r in front)
    assert page.text_content("#count").startswith(f"{count} of")
    page.get_by_label("turn at least").fill("9")
    page.keyboard.press("Enter")
    assert page.text_content("#count").startswith("0 of") and page.is_disabled("#download")
    page.check("#zoom")
    page.select_option("#colour", label="-alloy")
    page.select_option("#across", label="</td>rate")


@pytest.mark.parametrize(
    "objectives, violation, failure",
    [
        ([[1, 2]], -1, ""),
        ([[1e9, 1e-300], [1e9 + 1e-4, 0]], -1, ""),
        ([[1, 2]] * 30, 1, ""),
        ([[1, 2]], -1, HOSTILE[0]),
    ],
)
def test_odd_runs_have_a_page_too(opened, tmp_path, objectives, violation, failure):
    count = len(objectives)
    written(tmp_path, objectives, [[0.5]] * count, [[violation]] * count, [failure] * count)
    (tmp_path / "report.html").write_text(run_report(tmp_path), encoding="utf-8")
    page = opened(tmp_path, 375)
    assert page.locator("#scatter .chosen").count() == (violation < 0 and not failure)
    assert failure in page.text_content("main") and "NaN" not in page.inner_html("main")
