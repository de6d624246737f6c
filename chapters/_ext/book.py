"""Two additions to the theme: a chapter offers its notebook, and thebe's script is dropped."""

from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from sphinx.util.logging import getLogger

from plain_notebooks.cells import convert
from plain_notebooks.contents import Contents


def read_contents(app: Any) -> None:
    app.book_contents = Contents(Path(app.srcdir))


def offer_notebook(app: Any, name: str, template: str, context: dict, doctree: Any) -> None:
    """Convert and run a chapter. Its page has just stored the long runs, so this is quick."""
    page = app.book_contents.pages.get(Path(name).name)
    if not page or not page.has_notebook:
        return
    notebook = convert(app.book_contents, page)
    folder = Path(app.srcdir, name).parent  # where the page ran, and a relative cache lies
    client = NotebookClient(notebook, record_timing=False)
    try:
        client.execute(cwd=folder)
    except CellExecutionError as error:
        getLogger(__name__).warning("Its notebook failed: %s", error, location=name)
        return
    target = Path(app.outdir) / "_sources" / f"{name}.ipynb"
    target.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, target)
    context["ipynb_source"] = f"{name}.ipynb"


def drop_thebe(app: Any, name: str, template: str, context: dict, doctree: Any) -> None:
    """The book has no live code, and thebe declares its constants twice, a console error."""
    scripts = context.get("script_files", [])
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]


def setup(app: Any) -> dict:
    app.connect("builder-inited", read_contents)
    app.connect("html-page-context", offer_notebook, priority=400)
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}
