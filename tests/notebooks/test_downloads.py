"""Each notebook of the built site runs twice in one kernel, with only the install that it names."""

import copy
import os
import re
import shutil
import subprocess
import venv

import nbformat
import pytest

from plain_notebooks.contents import Contents

from ..helpers import ROOT
from .outputs import SETTINGS, text_of, warnings_of

DOWNLOADS = ROOT / "_build" / "html" / "_sources" / "chapters"
NAMES = [page.name for page in Contents(ROOT).pages.values() if page.has_notebook]


def download(name):
    return nbformat.read(DOWNLOADS / f"{name}.ipynb", as_version=4)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The variables of a terminal in which a reader has followed the first cell."""
    assert DOWNLOADS.is_dir(), "Run `make book` first."
    (install,) = {re.search("`(pip .*?)`", download(name).cells[0].source)[1] for name in NAMES}

    clone = tmp_path_factory.mktemp("clone")
    shutil.copy(ROOT / "pyproject.toml", clone)
    shutil.copy(ROOT / "README.md", clone)
    shutil.copytree(ROOT / "pdplib", clone / "pdplib")
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, with_pip=True, symlinks=True)
    variables = SETTINGS | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.defpath}"}
    subprocess.run(install, shell=True, cwd=clone, env=variables, check=True)
    shutil.rmtree(clone)
    return variables


@pytest.mark.parametrize("name", NAMES)
def test_a_download_runs_twice_and_says_the_same(environment, tmp_path, name):
    notebook = download(name)
    n_cells = len(notebook.cells)
    for cell in copy.deepcopy(notebook.cells):
        cell.id += "-again"
        notebook.cells.append(cell)
    path = tmp_path / f"{name}.ipynb"
    nbformat.write(notebook, path)

    subprocess.run(["jupyter", "execute", "--inplace", path], env=environment, check=True)
    cells = nbformat.read(path, as_version=4).cells
    assert warnings_of(cells) == []
    assert text_of(cells[:n_cells]) == text_of(cells[n_cells:])
