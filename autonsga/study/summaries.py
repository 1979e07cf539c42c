"""What a comparison shows, as tables and in plain words."""

import numpy as np

from autonsga.common.naming import listed
from autonsga.files.table import BEST, BETTER, SECOND, TIED, WORSE, Cell, Table
from autonsga.indicators import DEFAULT_COST, INDICATORS
from autonsga.native.kernel import Vector
from autonsga.study.comparison import Comparison
from autonsga.study.statistics import LEVEL, contests, fewest_runs, friedman, quartiles, runs_of

MARKS_NOTE = "Bold is the best and italic the second best."
BEYOND_FRONT = -0.2  # a relative hypervolume that no sampling of the same front explains


def shown_indicators(comparison: Comparison) -> list[str]:
    names = dict.fromkeys(["hv", "epsilon", "spread", "igd_plus", "igd", comparison.shown_indicator])
    return [name for name in names if not np.isnan(comparison.values[name]).all()]


def marks(losses: Vector) -> list[str]:
    """Equal values share a mark. The worst gets none."""
    ordered = np.unique(losses)[:-1][:2].tolist()
    return [(BEST, SECOND)[ordered.index(loss)] if loss in ordered else "" for loss in losses.tolist()]


def _digits(values: Vector) -> int:
    """Enough that values which differ, and so get different marks, do not look the same."""
    different = np.unique(values).tolist()
    return next(
        (digits for digits in range(4, 17) if len({f"{one:.{digits}g}" for one in different}) == len(different)), 17
    )


def run_span(comparison: Comparison) -> str:
    counts = comparison.run_counts
    return " to ".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))


def medians(comparison: Comparison, name: str) -> Table:
    median, spread = quartiles(comparison.values[name])
    rows, records = [], [["problem", "algorithm", "median", "iqr", "mark"]]
    for column, problem in enumerate(comparison.problem_names):
        marked = marks(-median[:, column] if INDICATORS[name].higher_is_better else median[:, column])
        cells = list(zip(median[:, column].tolist(), spread[:, column].tolist(), marked, strict=True))
        digits = _digits(median[:, column])
        shown = [Cell(f"{middle:#.{digits}g} ({width:.1e})", mark) for middle, width, mark in cells]
        rows.append([Cell(problem), *([Cell(TIED)] * len(cells) if np.isnan(median[0, column]) else shown)])
        records += [[problem, algorithm, *cell] for algorithm, cell in zip(comparison.algorithms, cells, strict=True)]
    note = f"Median (interquartile range) of {run_span(comparison)} runs. {MARKS_NOTE}"
    return Table(INDICATORS[name].heading, ["Problem", *comparison.labels], rows, note, records)


def rank_sum_tests(comparison: Comparison, name: str) -> tuple[Table, Table]:
    """The outcomes as in the paper's Table 6, and each test with its effect size."""
    found, labels, problems = contests(comparison.losses(name)), comparison.labels, comparison.problem_names
    grid = [[""] * len(labels) for _ in labels]
    for contest in found:
        grid[contest.first][contest.second] += (TIED, BETTER, WORSE)[contest.outcome]
    note = (
        f"One symbol for each problem: {', '.join(problems)}. {BETTER} the row is better, {WORSE} the column is, "
        f"{TIED} no significant difference, at {LEVEL:.0%} with Holm's correction over the table."
    )
    title = f"Wilcoxon rank-sum tests on {INDICATORS[name].heading}"
    outcomes = Table(
        title, ["", *labels[1:]], [[label, *row[1:]] for label, row in zip(labels[:-1], grid, strict=False)], note
    )
    header = ["problem", "first", "second", "p", "p (Holm)", "effect size", "better"]
    records = [
        (problems[one.problem], labels[one.first], labels[one.second], one.p_value, one.p_holm, one.effect,
         ("neither", labels[one.first], labels[one.second])[one.outcome])
        for one in found
    ]  # fmt: skip
    rows = [[*record[:3], f"{record[3]:.2g}", f"{record[4]:.2g}", f"{record[5]:.2f}", record[6]] for record in records]
    note = "The effect size is Vargha and Delaney's A: the chance that a run of the first beats a run of the second."
    if any(one.p_holm < LEVEL and not one.outcome for one in found):
        note += " Neither is called better where the ranks and the medians disagree."
    return outcomes, Table(f"Effect sizes on {INDICATORS[name].heading}", header, rows, note, [header, *records])


def mean_ranks(comparison: Comparison) -> Table:
    header, rows, records = ["Indicator", *comparison.labels, "Friedman's p"], [], []
    for name in shown_indicators(comparison):
        ranks, p_value = friedman(comparison.losses(name))
        cells = (Cell(f"{rank:.2f}", mark) for rank, mark in zip(ranks, marks(ranks), strict=True))
        rows.append([Cell(INDICATORS[name].title), *cells, Cell(TIED if p_value is None else f"{p_value:.2g}")])
        records.append([name, *ranks.tolist(), p_value])
    return Table(
        "Friedman mean ranks over the problems (lower is better)", header, rows, MARKS_NOTE, [header, *records]
    )


def all_tables(comparison: Comparison) -> dict[str, Table]:
    tables = {}
    for name in shown_indicators(comparison):
        tables[name] = medians(comparison, name)
        if len(comparison.algorithms) > 1:
            tables[f"{name}-wilcoxon"], tables[f"{name}-effects"] = rank_sum_tests(comparison, name)
    return tables | {"friedman": mean_ranks(comparison)}


def outcomes_between(comparison: Comparison, one: int, other: int) -> dict[int, list[str]]:
    """The problems on which `one` is better (1), no different (0) and worse (-1)."""
    found: dict[int, list[str]] = {1: [], 0: [], -1: []}
    for contest in comparison.contests:
        if {contest.first, contest.second} == {one, other}:
            found[contest.outcome * (1 if contest.first == one else -1)].append(
                comparison.problem_names[contest.problem]
            )
    return found


def lead_of(found: dict[int, list[str]]) -> int:
    """The problems won, less those lost."""
    return len(found[1]) - len(found[-1])


def in_words(found: dict[int, list[str]]) -> str:
    words = {1: "better", 0: "no different", -1: "worse"}
    return "; ".join(f"{words[outcome]} on {listed(names)}" for outcome, names in found.items() if names)


def basis(comparison: Comparison) -> str:
    title = INDICATORS[comparison.shown_indicator].title
    runs = f"{run_span(comparison)} runs"
    if comparison.configurations:
        runs += f" of {comparison.evaluations:,} evaluations"
    said = f"Measure: {title}, over {runs}, with rank-sum tests at {LEVEL:.0%} and Holm's correction."
    if comparison.shown_indicator == DEFAULT_COST:
        said += (
            " It is the share of the reference's hypervolume that a run lacks. Runs with a hypervolume of 0 get 1 to 2"
            " by their distance, and infeasible ones 2 to 3 by their violation."
        )
    return said


def remarks(comparison: Comparison) -> list[str]:
    """Runs that found nothing feasible, and evaluations that failed."""
    said = []
    for column, name in enumerate(comparison.problem_names):
        violation = runs_of(comparison.values["violation"][:, column])
        if violation.any():
            least = violation[violation > 0].min()
            by = f" Their least violation was {least:.6g}." if least < np.inf else ""
            said.append(
                f"On {name}, {np.count_nonzero(violation)} of {violation.size} runs found no feasible point.{by}"
            )
        if failures := np.nansum(comparison.values["failures"][:, column]):
            said.append(f"On {name}, {failures:,.0f} evaluations failed or gave NaN or infinity.")
    return said


def _on_results(comparison: Comparison) -> list[str]:
    """Only the user knows how other libraries' runs were made."""
    if not comparison.results:
        return []
    said = [f"The runs of {listed(comparison.results)} were read from files, so check that all had the same budget."]
    for turn, name in enumerate(comparison.results, len(comparison.configurations)):
        for column, reference in enumerate(comparison.references):
            if not reference.is_estimated and np.nanmin(comparison.values["relative_hv"][turn, column]) < BEYOND_FRONT:
                problem = comparison.problem_names[column]
                said.append(f"On {problem}, {name} is far better than the reference front. Is it the same problem?")
    return said


def caveat(comparison: Comparison) -> str | None:
    """A headline that takes the place of any other, when the tests cannot mean what they seem to."""
    if comparison.is_all_infeasible:
        return "No run found a feasible point, so the configurations are compared only by their constraint violation."
    # With ties, or beside many runs of another library, even fewer can be enough.
    if not any(contest.outcome for contest in comparison.contests):
        runs, needed = comparison.run_counts.min(), fewest_runs(len(comparison.contests))
        if runs < needed:
            few = "One run is" if runs == 1 else f"{runs} runs are"
            return f"{few} too few for any difference to be significant. Make at least {needed}."
    return None


def leader_of(comparison: Comparison) -> int:
    """The algorithm of the best mean rank. Among equals, the one with the most significant wins less losses."""
    ranks, leads = friedman(comparison.costs)[0], np.zeros(len(comparison.labels))
    for contest in comparison.contests:
        leads[[contest.first, contest.second]] += contest.outcome, -contest.outcome
    return int(np.lexsort([-leads, ranks])[0])


def verdict(comparison: Comparison) -> list[str]:
    """The headline first."""
    labels = comparison.labels
    if len(labels) == 1:
        return [f"Only {labels[0]} was run, so there is nothing to compare it with.", *remarks(comparison)]
    leader, ranks = leader_of(comparison), friedman(comparison.costs)[0]
    against = {other: outcomes_between(comparison, leader, other) for other in range(len(labels)) if other != leader}
    rivals = [labels[other] for other, found in against.items() if lead_of(found) <= 0]
    headline = f"{labels[leader]} is the best overall."
    if not any(contest.outcome for contest in comparison.contests):
        headline = "No configuration is significantly better than another."
    elif rivals:
        place = "ranks first" if np.count_nonzero(ranks == ranks[leader]) == 1 else "shares the first rank"
        headline = f"{labels[leader]} {place}, but is not clearly ahead of {listed(rivals)}."
    details = [f"Against {labels[other]}, {labels[leader]} is {in_words(found)}." for other, found in against.items()]
    return [caveat(comparison) or headline, *details, *remarks(comparison), *_on_results(comparison), basis(comparison)]
