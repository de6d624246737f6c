"""A reader changes the settings that a chapter shows, and its folded cells follow."""

import nbclient
import pytest

from plain_notebooks.cells import convert
from plain_notebooks.contents import Contents

from ..helpers import ROOT
from .outputs import SETTINGS, text_of, warnings_of

# A chapter, the reader's edits, and something that the notebook must then say.
CASES = {
    "real, other r": (
        "real",
        {"paper.R_GRID[d]": "[0.25, 0.75]", '"init": [1, 10]': '"init": [2, 3]'},
        "clusters at $r$ = 0.75",
    ),
    "real, one set": (
        "real",
        {'["iris", "wine", "breast_cancer"]': '["iris"]', "alpha=1.0, r=0.9": "alpha=1.0, r=0.5"},
        "same arguments: False",
    ),
    "synthetic, other r": (
        "synthetic",
        {"paper.R_GRID[d]": "[0.25, 0.4]", "[paper.HEADLINE_R[d], 1.0]": "[0.7]", "1, 50]": "9]"},
        "We ran 0 of the 12 published cells",
    ),
    "synthetic, one set": (
        "synthetic",
        {'["density", "diamonds", "grid"]': '["grid"]', "alpha=1.0, r=0.5": "alpha=1.0, r=1"},
        "We ran 4 of the 12 published cells",
    ),
    "what-r-does": (
        "what-r-does",
        {
            '["density", "diamonds", "grid"]': '["grid"]',
            '["iris", "wine", "breast_cancer"]': '["iris"]',
            "paper.R_GRID[d][1:]": "[0.9, 1.1]",
            "[paper.HEADLINE_R[d], 1.0]": "[0.7]",
            '["round", "skewed", "rare"]': '["rare"]',
            "[1, 1.1, 1.25, 1.5, 2, 3]": "[1.2, 4]",
            "[0.01]": "[0.1]",
        },
        "are cut into nan",
    ),
    "r-or-alpha": (
        "r-or-alpha",
        {
            '["density", "diamonds", "grid", "iris", "wine"]': '["grid"]',
            "[1, 10, 100, 1000]": "[5]",
            "[1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.25]": "[0.95]",
            '["density", "diamonds", "grid"], [250, 1000, 4000]': '["diamonds"], [100, 500]',
        },
        "tuned row is the best of $\\alpha$ = 5.",
    ),
    "inscriptions": (
        "inscriptions",
        {"[0.0, 0.5, 0.8, 1.0]": "[0.3]", "AT = 1.0": "AT = 0.8"},
        "At $r$ = 0.8",
    ),
    "how-many, other r": (
        "how-many",
        {"[-1.0, *(i / 10 for i in range(13)), 1.5, 2.0]": "[0.25, 0.75]"},
        "customers fill nan tables",
    ),
    "how-many, fewer customers": ("how-many", {"[10**6]": "[2000]"}, "means at 1,000 customers"),
    "growth-laws, other r": (
        "growth-laws",
        {"[i / 10 for i in range(1, 13)]": "[0.25, 0.75]"},
        "of the 2 cases",
    ),
    "growth-laws, fewer customers": (
        "growth-laws",
        {"[10**6]": "[2000]", "[10**7]": "[50_000]"},
        "2 runs to 31,623 customers",
    ),
    "limits": (
        "limits",
        {"(0.5, 1, 1.5)": "(0, 3)", "r=0.2": "r=0.6", "10**7": "5000", "0.2, 0.5:": "[0.3]:"},
        "our races have nan",
    ),
    "tune-once": (
        "tune-once",
        {
            "SEEN = 1000": "SEEN = 3000",
            '    "airports": in_order("nycflights13", "flights", departure, "dest"),\n': "",
        },
        "of the 3",
    ),
    "coherent": (
        "coherent",
        {"alpha=1, r=0.5": "alpha=2, r=1.5", "alpha, sigma = 2.0, 0.25": "alpha, sigma = 4.0, 0.0"},
        "= 0.20",
    ),
    "density": (
        "density",
        {'"1": 1.0, "learned": stats.gamma(2)': '"3": 3.0', "[50, 500, 5000]": "[40, 90]"},
        "the mean number of tables goes from 3",
    ),
    "learning-r": (
        "learning-r",
        {
            '["density", "diamonds", "grid", "iris", "wine", "breast_cancer"]': '["iris"]',
            "[0.5, 0.9, 1.0, 1.1]": "[0.2]",
        },
        "Wine now scores nan",
    ),
    "inference": (
        "inference",
        {"M = 20": "M = 11", "data[:6]": "data[:4]", "size=100": "size=30"},
        "prior mean of 0.000977",
    ),
    "newsgroups": (
        "newsgroups",
        {"[0, 0.25, 0.5, 0.8, 1]": "[0.3]", "[0, 0.5, 0.8, 1]": "[0.3]"},
        "plain LDA reaches nan",
    ),
    "time": (
        "time",
        {
            "[3, 7, 11]), 0.5": "[2, 9]), 1.0",
            "[0.5, 1, 1.5, 2, 3]": "[1.5]",
            "[0, 0.7, 0.9]": "[0.5]",
            "[1, 2], overlap": "[3], overlap",
            "[0.5, 1, 2, 3, 4]": "[3]",
            '"2017"': '"2011"',
        },
        "At 50% overlap",
    ),
    "own-model": ("own-model", {"[0.5, 1.0, 1.2]": "[0.3, 0.9]"}, "at $r$ = 0.3"),
    "powered": (
        "powered",
        {"200, 100)": "50, 30)", "alpha=5, r=0.6": "alpha=2, r=0.4"},
        "from the true 2 and 0.4",
    ),
    "restaurant": (
        "restaurant",
        {"crp = ChineseRestaurantProcess(alpha=1.0)": "crp = ChineseRestaurantProcess(alpha=4.0)"},
        "At $\\alpha = 1$ we expect 2.45 species",
    ),
    "why-this-prior": ("why-this-prior", {"[50, 40, 10], {}": "[9, 5, 2], {}"}, "0.529"),
    "urn": ("urn", {"range(2, 1003)": "range(2, 50)", "urn(4,": "urn(3,"}, "The largest gap"),
    "sticks": (
        "sticks",
        {
            "break_stick(3.0, 6,": "break_stick(3.0, 12,",
            "alpha, runs = 3.0, 4000": "alpha, runs = 1.0, 500",
        },
        "In our 500 sticks with $\\alpha$ = 1,",
    ),
    "dirichlet-process": (
        "dirichlet-process",
        {"20, 3.0, 3000": "40, 9.0, 100", "(10, 200)": "(1, 5, 50)"},
        "After our 200 measurements",
    ),
    "clustering": (
        "clustering",
        {
            "in range(20)": "in range(7)",
            "n_sweeps=100, n_draws=100": "n_sweeps=30, n_draws=30",
            "seed in range(5)": "seed in range(2)",
        },
        "of the 2 Gibbs chains",
    ),
    "rich-get-richer": (
        "rich-get-richer",
        {'    "uniform": pdplib.UniformProcess(alpha=2),\n': "", "1000, 200": "5, 20"},
        "Under the uniform process the largest holds nan",
    ),
    "your-data": (
        "your-data",
        {'"sex": "ignored", "year"': '"island": "ignored", "year"'},
        "Agreement with the species",
    ),
}


@pytest.fixture(scope="module")
def contents():
    return Contents(ROOT)


def edited(contents, chapter, edits):
    """The notebook, with edits to the cells that it does not fold."""
    notebook = convert(contents, contents.pages[chapter])
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = [cell for cell in code if "jupyter" not in cell.metadata]
    for old, new in edits.items():
        assert any(old in cell.source for cell in shown), old
        for cell in shown:
            cell.source = cell.source.replace(old, new)
    return notebook


def run(notebook, folder):
    nbclient.NotebookClient(notebook).execute(cwd=folder, env=SETTINGS)
    assert warnings_of(notebook.cells) == []
    return text_of(notebook.cells)


@pytest.mark.parametrize("case", CASES)
def test_other_settings(contents, tmp_path, case):
    chapter, edits, expected = CASES[case]
    assert expected in run(edited(contents, chapter, edits), tmp_path)


@pytest.mark.parametrize("chapter", ["synthetic", "real", "what-r-does", "r-or-alpha"])
@pytest.mark.parametrize(("runs", "is_quick"), [(19, True), (101, False)])
def test_only_fewer_runs_make_a_quick_build(contents, tmp_path, chapter, runs, is_quick):
    notebook = edited(contents, chapter, {"RUNS = paper.runs(": f"RUNS = {runs}  # "})
    first_text = next(i for i, cell in enumerate(notebook.cells) if "\nshow_text(" in cell.source)
    del notebook.cells[first_text + 1 :]
    text = run(notebook, tmp_path)
    assert f"{runs} runs" in text
    assert ("quick build" in text) == is_quick
