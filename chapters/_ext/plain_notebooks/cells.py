"""The cells of a chapter's notebook."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from .contents import Contents, Page, figure_of
from .prose import COMPUTED, Prose, escape

INSTALL = """\
> **To run this notebook,** open a terminal in a clone of the book's repository. With Python 3.11 \
or later, type `pip install ".[notebooks]"`, and then `jupyter lab`. If `make lab` brought you \
here, that is done.
>
> Choose **Run All Cells**. That starts any slider, and writes the sentences that hold a computed \
number. If you change a setting, their numbers follow, or read "nan" if you no longer compute \
them; the words around them stay. Click a grey line to unfold its code. A link to a chapter needs \
its notebook in the same folder, as `make lab` leaves them."""


def convert(contents: Contents, page: Page) -> NotebookNode:
    """Return a page as a notebook of plain Markdown and code, with no outputs.

    A code cell's metadata give its ``origin`` in the page: a cell, or some expressions.
    """
    prose = Prose(contents, page)
    helpers = Path(__file__).with_name("in_kernel.py").read_text(encoding="utf-8")
    cells = [new_markdown_cell(INSTALL), _folded_code(helpers.strip())]

    for index, cell in enumerate(page.source.cells):
        if cell.cell_type == "markdown":
            cells += _text_cells(prose.blocks(cell.source))
        elif figure := figure_of(cell):
            name = f"Fig. {contents.targets[figure['name']].number}"
            cells.append(_code_cell(cell, index, f"Code for {name}"))
            cells += _text_cells(prose.blocks(f"**{name}** {figure['caption']}"))
        else:
            cells.append(_code_cell(cell, index, "Code"))

    if references := prose.citations.references():
        items = "\n".join(f"- {escape(reference)}" for reference in references)
        cells.append(new_markdown_cell(f"## References\n\n{items}"))
    return new_notebook(cells=cells, metadata={"kernelspec": page.source.metadata.kernelspec})


def _code_cell(cell: NotebookNode, index: int, title: str) -> NotebookNode:
    """A folded cell shows only its first line, so that is a title."""
    tags = cell.metadata.get("tags", [])
    if "hide-cell" in tags:
        code = _folded_code(f"%%folded Show the output\n{cell.source}")
    elif "hide-input" in tags or "remove-input" in tags:
        code = _folded_code(f"# {title}\n{cell.source}")
    else:
        code = new_code_cell(cell.source)
    code.metadata["origin"] = {"cell": index}
    return code


def _text_cells(blocks: list[str]) -> Iterator[NotebookNode]:
    for is_computed, neighbours in groupby(blocks, lambda block: COMPUTED in block):
        text = "\n\n".join(neighbours)
        yield _computed_text(text) if is_computed else new_markdown_cell(text)


def _computed_text(text: str) -> NotebookNode:
    pieces = text.split(COMPUTED)
    literals = [piece.replace("{", "{{").replace("}", "}}") for piece in pieces[::2]]
    template = "{}".join(literals)
    expressions = pieces[1::2]
    values = "".join(f"    {expression},\n" for expression in expressions)
    call = f'show_text(\n    r"""\n{template}\n""",\n{values})'
    code = _folded_code(f"# Text with computed numbers\n{call}")
    code.metadata["origin"] = {"expressions": expressions}
    return code


def _folded_code(code: str) -> NotebookNode:
    return new_code_cell(code, metadata={"jupyter": {"source_hidden": True}})
