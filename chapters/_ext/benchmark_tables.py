"""Two directives that show the files of benchmarks/results, in units that suit a reader."""

from pathlib import Path
from typing import Any

import pandas as pd
from sphinx.util.docutils import SphinxDirective

RESULTS = Path(__file__).parents[2] / "benchmarks" / "results"
UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6}


def read(name: str) -> pd.DataFrame:
    """Return a job's table, indexed by its first column."""
    return pd.read_csv(RESULTS / f"{name}.csv", index_col=0, thousands=",")


def two_digits(number: float) -> str:
    """Times vary by more than a third digit could show."""
    rounded = float(f"{number:.2g}")
    return f"{rounded:,.0f}" if rounded >= 10 else f"{rounded:#.2g}"


def as_text(value: Any, column: str) -> str:
    """Write a cell as its column's name suggests."""
    if pd.isna(value):
        return ""
    if isinstance(value, str):
        return value
    if column.endswith("seconds"):
        rounded = float(f"{value:.2g}")  # so that 996 ms is 1.0 s
        unit = next((unit for unit, size in UNITS.items() if rounded >= size), "µs")
        return f"{two_digits(value / UNITS[unit])}\N{NO-BREAK SPACE}{unit}"
    if "ratio" in column or "speed-up" in column:
        return two_digits(value)
    if abs(value) >= 100 or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:z.3f}" if abs(value) < 5 else f"{value:.1f}"


def as_markdown(rows: list[list[str]], is_number: list[bool]) -> str:
    """The first row is the heading."""
    rule = ["--:" if right else ":--" for right in is_number]
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])


class Results(SphinxDirective):
    """A job's table. Each line of the content names a column, or is ``column: heading``."""

    required_arguments = 1
    has_content = True

    def run(self) -> list:
        table = read(self.arguments[0])
        headings = {}
        for line in self.content or table.columns:
            column, _, heading = line.partition(": ")
            headings[column] = heading or column
        rows = [[table.index.name, *headings.values()]]
        for label, row in table[list(headings)].dropna(how="all").astype(object).iterrows():
            name = f"{label:,}" if isinstance(label, int) else label.replace("_", r"\_")
            rows.append([name, *(as_text(row[column], column) for column in headings)])
        is_number = [False, *(table[column].dtype.kind in "if" for column in headings)]
        return self.parse_text_to_nodes(as_markdown(rows, is_number))


class Ratios(SphinxDirective):
    """The least and the greatest ratio of some jobs.

    Each line of the content is ``label; peer; file; ratio; rows``. The ratio is an expression in
    the file's columns, and rows is a pattern for its labels.
    """

    has_content = True

    def run(self) -> list:
        rows = [["Job", "Peer", "Worst", "Best"]]
        for line in self.content:
            label, peer, name, expression, pattern = line.split("; ")
            ratios = read(name).eval(expression).filter(regex=pattern).dropna()
            if ratios.empty:
                raise self.error(f"No row of {name} matches {pattern}.")
            rows.append([label, peer, two_digits(ratios.min()), two_digits(ratios.max())])
        return self.parse_text_to_nodes(as_markdown(rows, [False, False, True, True]))


def setup(app: Any) -> dict:
    app.add_directive("results", Results)
    app.add_directive("ratios", Ratios)
    return {"parallel_read_safe": True}
