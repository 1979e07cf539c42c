"""A table, and its forms: terminal, CSV, Markdown and LaTeX. In each of them the user's text stays text."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from autonsga.files.csv_text import csv_text

if TYPE_CHECKING:
    import rich.table

BEST, SECOND = "best", "second"
BETTER, WORSE, TIED = "\u25b2", "\u25bd", "\u2013"
LATEX = str.maketrans(
    {
        **{mark: f"\\{mark}" for mark in "&%$#_{}"},
        **{mark: f"{{{mark}}}" for mark in "[]*"},  # after a line break these would be its arguments
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "-": "{-}",
        "\n": " ",
        BETTER: r"$\bigtriangleup$",
        WORSE: r"$\bigtriangledown$",
        TIED: "$-$",  # TeX would join dashes that follow each other into one
    }
)
LATEX_PAGE_ROWS = 45  # a float does not break, so further rows would fall off the page


class Cell(NamedTuple):
    text: str
    mark: str = ""


class Table(NamedTuple):
    """`records` are the rows of the CSV, header first, where those hold more than the rounded cells."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    note: str = ""
    records: Sequence[Sequence[Any]] = ()

    def cells(self) -> list[list[Cell]]:
        return [[cell if isinstance(cell, Cell) else Cell(cell) for cell in row] for row in self.rows]

    def csv(self) -> str:
        return csv_text(self.records or [self.header, *([cell.text for cell in row] for row in self.cells())])

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", text).replace("\n", " ")

        wrap = {BEST: "**", SECOND: "*", "": ""}
        rows = [[wrap[cell.mark] + escaped(cell.text) + wrap[cell.mark] for cell in row] for row in self.cells()]
        lines = [
            f"| {' | '.join(row)} |" for row in [list(map(escaped, self.header)), ["---"] * len(self.header), *rows]
        ]
        return "\n".join([f"### {escaped(self.title)}", "", *lines, "", escaped(self.note)]).rstrip() + "\n"

    def latex(self) -> str:
        style = {BEST: r"\textbf{%s}", SECOND: r"\textit{%s}", "": "%s"}
        rows = [
            " & ".join(style[cell.mark] % cell.text.translate(LATEX) for cell in row) + r" \\" for row in self.cells()
        ]
        header = " & ".join(name.translate(LATEX) for name in self.header) + r" \\"
        caption = f"{self.title}. {self.note}".strip().translate(LATEX)
        opening = [r"\medskip\footnotesize", rf"\begin{{tabular}}{{{'l' * len(self.header)}}}", r"\hline", header]
        lines = []
        for start in range(0, len(rows) or 1, LATEX_PAGE_ROWS):
            lines += [r"\begin{table}", r"\centering", r"(continued)\par" if start else rf"\caption{{{caption}}}"]
            lines += [*opening, r"\hline", *rows[start : start + LATEX_PAGE_ROWS], r"\hline"]
            lines += [r"\end{tabular}", r"\end{table}", ""]
        return "\n".join(lines)

    def __rich__(self) -> "rich.table.Table":
        from rich import box, table
        from rich.text import Text

        # The marks are characters too, so that they survive a pipe.
        styles = {BEST: ("bold green", " **"), SECOND: ("italic cyan", " *"), "": ("", "")}
        note = self.note.replace("Bold", "**").replace("italic", "*")
        shown = table.Table(
            box=box.SIMPLE_HEAD, title=Text(self.title, "bold"), caption=Text(note, "dim"), pad_edge=False
        )
        shown.title_justify = shown.caption_justify = "left"
        shown.min_width = min(max(len(self.title), len(note)), 78)
        for name in self.header:
            shown.add_column(Text(name), overflow="fold")
        for row in self.cells():
            shown.add_row(*(Text(cell.text + styles[cell.mark][1], styles[cell.mark][0]) for cell in row))
        return shown


def table_files(tables: Mapping[str, Table], prefix: str = "tables/") -> dict[str, str]:
    forms = {"csv": Table.csv, "md": Table.markdown, "tex": Table.latex}
    return {f"{prefix}{name}.{suffix}": form(table) for name, table in tables.items() for suffix, form in forms.items()}
