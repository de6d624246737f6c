"""A small book, whose pages take their outputs from their notebooks."""

import shutil
import subprocess
import sys

import nbformat
import pytest
from bs4 import BeautifulSoup

from .helpers import ROOT

HEADER = """---
jupytext: {text_representation: {extension: .md, format_name: myst}}
kernelspec: {display_name: Python, language: python, name: python3}
---
"""
COUNTING = """
```{code-cell}
with open("runs.txt", "a") as log:
    log.write("ran")
n = 1
```

First {eval}`n`, beside {eval}`"<b>text</b>"`.

```{code-cell}
:tags: [hide-cell]

n += 1
print("printed")
10 * n
```

Then {eval}`n`.
"""
FAULTS = {
    "failing": "```{code-cell}\n1 / 0\n```",
    "noisy": "```{code-cell}\nimport sys\n```\n\nIt is {eval}`sys.stderr.write('noise')`.",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    book = tmp_path_factory.mktemp("book")
    shutil.copy(ROOT / "_config.yml", book)
    shutil.copytree(ROOT / "chapters", book / "chapters", ignore=shutil.ignore_patterns("*.md"))
    parts = "".join(f"  - chapters: [file: {name}]\n" for name in FAULTS)
    (book / "_toc.yml").write_text(f"format: jb-book\nroot: page\nparts:\n{parts}")
    for name, myst in ({"page": COUNTING} | FAULTS).items():
        (book / f"{name}.md").write_text(f"{HEADER}# Title\n\n{myst}\n")
    script = "from jupyter_book.cli.main import main; main()"
    command = [sys.executable, "-c", script, "build", book, "-W", "--keep-going"]
    return book, subprocess.run(command, capture_output=True, text=True, timeout=300)


def test_a_page_shows_each_value_as_it_was_at_that_place(built):
    book, _ = built
    page = BeautifulSoup((book / "_build/html/page.html").read_text(), "html.parser").article
    assert "First 1, beside <b>text</b>." in page.text
    assert "Then 2." in page.text
    assert [box.text.strip() for box in page.select(".cell_output .output")] == ["printed", "20"]


def test_its_code_ran_once_for_the_page_and_the_notebook(built):
    book, _ = built
    assert (book / "runs.txt").read_text() == "ran"
    notebook = nbformat.read(book / "_build/html/_sources/page.ipynb", 4)
    assert notebook.cells[-1].outputs[0].data["text/markdown"].strip() == "Then 2."


def test_an_error_or_a_message_from_an_expression_fails_the_build(built):
    _, process = built
    assert process.returncode != 0
    assert "ZeroDivisionError" in process.stderr
    assert "printed or failed" in process.stderr
    assert "page.md" not in process.stderr
