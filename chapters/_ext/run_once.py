"""Each chapter runs once, as its plain notebook. Its page shows the outputs, and offers the file.

The parts of the book run side by side. Within a part the chapters keep their order, so that each
finds the stored runs of those before it.
"""

from collections import defaultdict, deque
from functools import partial
from multiprocessing.pool import AsyncResult, ThreadPool
from pathlib import Path
from typing import Any

import nbformat
from myst_nb import sphinx_
from myst_nb.core.execute import NotebookClientBase, create_client
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode, from_dict
from sphinx.util.logging import getLogger

from plain_notebooks.cells import convert
from plain_notebooks.contents import Contents


class Outputs(NotebookClientBase):
    """Answers MyST-NB from a notebook that has run, in place of a kernel."""

    def __init__(self, ran: NotebookNode, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.notebook.metadata.language_info = ran.metadata.language_info
        self.values: dict[str, deque] = defaultdict(deque)  # an expression may occur again
        for cell in ran.cells:
            origin = cell.metadata.get("origin", {})
            if "cell" in origin:
                self.notebook.cells[origin.cell].outputs = _unfolded(cell.outputs)
            if "expressions" in origin:
                self._note_values(origin.expressions, cell.outputs)

    def _note_values(self, expressions: list[str], outputs: list[NotebookNode]) -> None:
        for output in outputs:
            if output.output_type != "display_data":
                self.logger.warning(f"One of {expressions} printed or failed.", subtype="eval")
                continue
            for expression, data in zip(expressions, output.metadata.originals, strict=True):
                self.values[expression].append(from_dict({"data": data}))

    def eval_variable(self, name: str) -> list[NotebookNode]:
        return [self.values[name].popleft()]


def _unfolded(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """The site folds a cell in its own way."""
    originals = []
    for output in outputs:
        originals += output.get("metadata", {}).get("originals", [output])
    return from_dict(originals)


def _run(notebook: NotebookNode, folder: Path, name: str, timeout: int) -> NotebookNode:
    try:
        NotebookClient(notebook, record_timing=False, timeout=timeout).execute(cwd=folder)
    except CellExecutionError as error:
        getLogger(__name__).warning("Its notebook failed: %s", error, location=name)
    return notebook


def start_runs(app: Any, env: Any, names: list[str]) -> None:
    contents = Contents(Path(app.srcdir))
    root, *chapters = contents.pages.values()
    threads: dict[int, ThreadPool] = defaultdict(partial(ThreadPool, 1))
    runs: dict[str, AsyncResult] = {}
    for page in [*chapters, root]:  # the root quotes results from the chapters
        if page.has_notebook and page.file in names:
            folder = (contents.root / page.file).parent  # where a relative cache lies
            task = convert(contents, page), folder, page.file, app.config.nb_execution_timeout
            runs[page.file] = threads[page.part].apply_async(_run, task)
    for thread in threads.values():
        thread.close()
    names.sort(key=runs.__contains__)  # meanwhile, read the other pages

    def client_for(source: NotebookNode, path: Any, config: Any, logger: Any, fmt: Any) -> Any:
        if env.docname not in runs:
            return create_client(source, path, config, logger, fmt)
        ran = runs.pop(env.docname).get()
        client = Outputs(ran, source, Path(path), config, logger)
        _save(ran, _download(app, env.docname))
        return client

    sphinx_.create_client = client_for  # MyST-NB has no setting for this


def _download(app: Any, name: str) -> Path:
    return Path(app.outdir) / "_sources" / f"{name}.ipynb"


def _save(notebook: NotebookNode, path: Path) -> None:
    """Leave out what only the site needed."""
    for cell in notebook.cells:
        cell.metadata.pop("origin", None)
        for output in cell.get("outputs", []):
            output.get("metadata", {}).pop("originals", None)
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)


def offer_notebook(app: Any, name: str, template: str, context: dict, doctree: Any) -> None:
    if _download(app, name).exists():
        context["ipynb_source"] = f"{name}.ipynb"


def setup(app: Any) -> dict:
    app.connect("env-before-read-docs", start_runs)
    app.connect("html-page-context", offer_notebook, priority=400)
    return {"parallel_read_safe": False}
