"""The distances in a TSPLIB file (Reinelt, 1991), rounded as that format prescribes."""

from pathlib import Path

import numpy as np

from autonsga.native.kernel import Matrix
from autonsga.problems.benchmarks.reading import Line, read_lines

MOST_CITIES = 5000  # 200 MB for each objective
METRICS = ("EUC_2D", "EUC_3D", "CEIL_2D", "MAN_2D", "MAN_3D", "MAX_2D", "MAX_3D", "ATT", "GEO", "EXPLICIT")
# For symmetric distances, the columns of one triangle are the rows of the other.
TRIANGLES = {
    "UPPER_ROW": (np.triu_indices, 1),
    "LOWER_COL": (np.triu_indices, 1),
    "UPPER_DIAG_ROW": (np.triu_indices, 0),
    "LOWER_DIAG_COL": (np.triu_indices, 0),
    "LOWER_ROW": (np.tril_indices, -1),
    "UPPER_COL": (np.tril_indices, -1),
    "LOWER_DIAG_ROW": (np.tril_indices, 0),
    "UPPER_DIAG_COL": (np.tril_indices, 0),
}
KEYWORDS = ("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT")


def read_distances(path: Path) -> Matrix:
    lines = read_lines(path, "TSPLIB file")
    header, sections = _parts(lines)

    def chosen(keyword: str, options: tuple[str, ...]) -> str:
        if keyword not in header:
            raise lines[0].error(f"the header has no {keyword}. Add a line such as '{keyword}: {options[0]}'.")
        if (value := header[keyword].cells[0]) not in options:
            raise header[keyword].error(f"{keyword} {value[:40]} cannot be read. Give one of {', '.join(options)}.")
        return value

    if "TYPE" in header:
        chosen("TYPE", ("TSP", "ATSP"))
    if "FIXED_EDGES_SECTION" in sections:
        raise sections["FIXED_EDGES_SECTION"][0].error("fixed edges are not supported. Remove this section.")
    metric = chosen("EDGE_WEIGHT_TYPE", METRICS)
    if "DIMENSION" not in header:
        raise lines[0].error("the header has no DIMENSION. Add a line such as 'DIMENSION: 100'.")
    size = header["DIMENSION"]
    cities = size.size("cities", size.numbers("the DIMENSION", 1)[0], 3, MOST_CITIES)
    section = "EDGE_WEIGHT_SECTION" if metric == "EXPLICIT" else "NODE_COORD_SECTION"
    if section not in sections:
        raise lines[-1].error(f"the file ends without a {section}. Check that it is whole.")
    if metric == "EXPLICIT":
        return _explicit(sections[section], cities, chosen("EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *TRIANGLES)))
    return distances(_coordinates(sections[section], cities, 3 if metric.endswith("3D") else 2), metric)


def _parts(lines: list[Line]) -> tuple[dict[str, Line], dict[str, list[Line]]]:
    """The value of each keyword, and the lines of each section with its title first."""
    header: dict[str, Line] = {}
    sections: dict[str, list[Line]] = {}
    section: list[Line] = []
    for line in lines:
        keyword, *value = " ".join(line.cells).upper().replace(":", " ").split() or [""]
        if keyword == "EOF":
            break
        if keyword in header or keyword in sections:
            raise line.error(f"{keyword} appears twice. Keep one instance in each file.")
        if keyword.endswith("_SECTION"):
            section = sections[keyword] = [line]
        elif keyword in KEYWORDS and value:
            header[keyword] = line._replace(cells=value)
        elif len(section) > 1 or not line.is_label:
            section.append(line)
    return header, sections


def _coordinates(section: list[Line], cities: int, axes: int) -> Matrix:
    places: dict[float, list[float]] = {}
    for line in section[1:]:
        city, *place = line.numbers("a city's number and coordinates", 1 + axes)
        if city in places:
            raise line.error(f"city {city:g} appears twice. Give each city once.")
        if len(places) == cities:
            raise line.error(f"there are more cities than the DIMENSION of {cities:,}. Mend one or the other.")
        places[city] = place
    if len(places) < cities:
        raise section[-1].error(f"the cities end after {len(places):,} of {cities:,}. Check that the file is whole.")
    first = 0 if 0 in places and cities not in places else 1
    for line, city in zip(section[1:], places, strict=True):
        if not (city.is_integer() and first <= city < first + cities):
            raise line.error(f"there is no city {city:g}. Number them from 1 to {cities}.")
    return np.array([places[city] for city in sorted(places)])


def _explicit(section: list[Line], cities: int, layout: str) -> Matrix:
    if layout == "FULL_MATRIX":
        rows, columns = np.indices((cities, cities)).reshape(2, -1)
    else:
        indices, diagonal = TRIANGLES[layout]
        rows, columns = indices(cities, diagonal)
    values: list[float] = []
    for line in section[1:]:
        values += line.numbers("the distances")
        if len(values) > len(rows):
            raise line.error(f"there are more than the {len(rows):,} distances of a {layout}. Check the DIMENSION.")
    if len(values) < len(rows):
        raise section[-1].error(f"the distances end after {len(values):,} of {len(rows):,}. Check that none is lost.")
    matrix = np.zeros((cities, cities))
    matrix[columns, rows] = values
    matrix[rows, columns] = values
    return matrix


def distances(places: Matrix, metric: str) -> Matrix:
    if metric == "GEO":
        # Degrees and minutes, with the format's own values of pi and the Earth's radius.
        latitude, longitude = (3.141592 / 180 * (np.trunc(places) + 5 / 3 * (places - np.trunc(places)))).T
        across = np.cos(np.subtract.outer(longitude, longitude))
        cosine = (1 + across) * np.cos(np.subtract.outer(latitude, latitude))
        cosine -= (1 - across) * np.cos(np.add.outer(latitude, latitude))
        return np.floor(6378.388 * np.arccos((cosine / 2).clip(-1, 1)) + 1)
    lengths = np.zeros((len(places), len(places)))
    for axis in places.T:
        gaps = np.abs(np.subtract.outer(axis, axis))
        if metric.startswith("MAX"):
            np.maximum(lengths, gaps, out=lengths)
        else:
            lengths += gaps if metric.startswith("MAN") else gaps * gaps
    if metric in ("ATT", "CEIL_2D"):
        return np.ceil(np.sqrt(lengths / 10 if metric == "ATT" else lengths))
    return np.floor((np.sqrt(lengths) if metric.startswith("EUC") else lengths) + 0.5)
