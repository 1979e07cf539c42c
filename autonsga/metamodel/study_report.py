"""A study as files: the metamodel paper's Tables I-VI and Figures 1 and 2, and report.html."""

from collections.abc import Mapping
from importlib.metadata import version
from itertools import product

import numpy as np
from scipy.stats import rankdata

from autonsga.files.csv_text import csv_text
from autonsga.files.table import BEST, TIED, Cell, Table, table_files
from autonsga.indicators import INDICATORS
from autonsga.metamodel.expectation import RESPONSES
from autonsga.metamodel.findings import MEASURES, Study
from autonsga.metamodel.ranking import PAPER_ORDER
from autonsga.study.plots import Picture, colour, draw_boxes
from autonsga.study.report import Block, Section, figure_files, render
from autonsga.study.statistics import LEVEL
from autonsga.surrogates.models import MODELS

BOXED_SIZE, MOST_DOTS = 400, 6000
TITLES = {"igd": "IGD", "hv": "the hypervolume"}


def medians_table(study: Study, number: str, measure: str, response: str) -> Table:
    factor, unit = (100, "NRMS in percent") if measure == "error" else (1000, "training time in CPU milliseconds")
    rows = []
    records: list[list[object]] = [["problem", "size", "model", "median", "kruskal_p", "nemenyi_p", "leading"]]
    for (problem, size), standing in zip(study.instances, study.standings[measure, response], strict=True):
        columns = (factor * standing.medians, standing.nemenyi_p, standing.leading)
        own = list(zip(study.models, *(column.tolist() for column in columns), strict=True))
        cells = (Cell(_number(median, ".2f"), BEST if leads else "") for _, median, _, leads in own)
        rows.append([Cell(problem), Cell(str(size)), *cells, Cell(_number(standing.kruskal_p, ".1g"))])
        records += [[problem, size, name, median, standing.kruskal_p, p, leads] for name, median, p, leads in own]
    note = (
        f"Medians of {study.layout.designs} designs. Bold marks the models that Nemenyi's test cannot tell from the "
        f"best at {LEVEL:.0%}. The last column is Kruskal and Wallis's p-value."
    )
    title = f"Table {number}: {unit}, predicting {TITLES[response]}"
    return Table(title, ["Problem", "Samples", *study.models, "p"], rows, note, records)


def _number(value: float, form: str) -> str:
    return TIED if np.isnan(value) else format(value, form)


def scores_table(study: Study) -> Table:
    scores = np.array([sum(one.leading.astype(int) for one in own) for own in study.standings.values()])
    return Table(
        f"Table IV: scores out of {len(study.instances)}",
        ["Model", *(f"{measure}, {response}" for measure, response in product(("Error", "Time"), ("IGD", "HV")))],
        [[name, *map(str, own)] for name, own in zip(study.models, scores.T, strict=True)],
        "The number of problems and sample sizes at which a model cannot be told from the best.",
    )


def optima_table(study: Study, number: str, response: str) -> Table:
    header = ["Problem", "Model", "Predicted", "Measured", "Default", *study.parameters]
    records = [
        (one.problem, one.model, one.predicted, one.measured, one.default, *one.point)
        for one in study.optima
        if one.response == response
    ]
    rows = [[*map(str, record[:2]), *(f"{value:.4g}" for value in record[2:])] for record in records]
    title = f"Table {number}: the optima of PR and EN for {INDICATORS[response].heading}"
    note = f"From {study.layout.sizes[-1]} samples. Measured and Default are means of real runs on fresh seeds."
    return Table(title, header, rows, note, [header, *records])


def ranking_table(study: Study) -> Table:
    places = rankdata(study.ranks, method="min")
    rows = [
        [name, str(places[at]), str(PAPER_ORDER.index(name) + 1), f"{study.ranks[at]:.2f}"]
        for name, at in ((name, study.models.index(name)) for name in study.ranking)
    ]
    header = ["Model", "Place", "In the paper", "Mean rank"]
    return Table("The models by accuracy", header, rows, "The mean is over the rows of Tables I and II.")


def correlation_figure(study: Study, place: int) -> Picture:
    picture = Picture(f"Figure 1: the samples on {study.problems[place]}", form="png")
    with picture.axes() as axes:
        axes.plot(*study.responses[place][:MOST_DOTS].T, ".", color=colour(0), ms=2, alpha=0.4)
        axes.set(xlabel="mean IGD", ylabel="mean hypervolume")
    return picture


def errors_figure(study: Study, place: int) -> Picture:
    size = min(study.layout.sizes, key=lambda size: abs(size - BOXED_SIZE))
    errors = 100 * study.values["error"][RESPONSES.index("igd"), place, study.layout.sizes.index(size)]
    picture = Picture(f"Figure 2: {study.problems[place]}, {size} samples", form="png")
    return draw_boxes(picture, list(errors), study.models, "NRMS in percent, predicting IGD")


def study_files(study: Study, facts: Mapping[str, str]) -> dict[str, str | bytes]:
    tables = {
        "1-error-igd": medians_table(study, "I", "error", "igd"),
        "2-error-hv": medians_table(study, "II", "error", "hv"),
        "3-time-igd": medians_table(study, "III", "seconds", "igd"),
        "4-scores": scores_table(study),
        "5-optima-igd": optima_table(study, "V", "igd"),
        "6-optima-hv": optima_table(study, "VI", "hv"),
    }
    first, second, times, scores, *optima = tables.values()
    places = range(len(study.problems))
    correlations, boxes = ([draw(study, place) for place in places] for draw in (correlation_figure, errors_figure))
    key = Table(
        "What each model is", ["Model", "Settings"], [[name, MODELS[name].description] for name in study.models]
    )
    sections = [
        Section("Ranking", "", [Block(tables=[ranking_table(study), scores]), Block("The models", [key], folded=True)]),
        Section(
            "Optima", "A predicted optimum is only a candidate until real runs confirm it.", [Block(tables=optima)]
        ),
        Section(
            "Accuracy",
            "NRMS is the root mean squared error on held-out samples, as a share of the response's range.",
            [Block(pictures=boxes), Block(tables=[first, second])],
        ),
        Section("Training time", "", [Block(tables=[times])]),
        Section("IGD and hypervolume", "Each dot is one sample.", [Block(pictures=correlations)]),
    ]
    if study.remarks:
        remarks = Table("Remarks", ["What happened"], [[remark] for remark in study.remarks])
        sections.insert(0, Section("What was left out", "", [Block(tables=[remarks])]))
    facts = {**facts, "scikit-learn": version("scikit-learn")}
    return {
        **table_files(tables | {"ranking": ranking_table(study)}),
        **figure_files(sections),
        "fits.csv": _fits_csv(study),
        "figure-1.png": correlations[0].content,
        "figure-2.png": boxes[-1].content,
        "report.html": render("autonsga metamodel study", study.verdict, sections, facts),
    }


def _fits_csv(study: Study) -> str:
    cells = product(RESPONSES, study.problems, study.layout.sizes, study.models, range(1, study.layout.designs + 1))
    numbers = np.column_stack([study.values[measure].ravel() for measure in MEASURES]).tolist()
    rows = ([*cell, *own] for cell, own in zip(cells, numbers, strict=True))
    return csv_text([["response", "problem", "size", "model", "design", "nrms", "seconds"], *rows])
