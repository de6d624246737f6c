"""Write the notebooks that a folder lacks: ``python -m plain_notebooks BOOK FOLDER``."""

import hashlib
import sys
from pathlib import Path

import nbformat

from .cells import convert
from .contents import Contents


def write_missing(book: Path, folder: Path) -> None:
    """Write each chapter's notebook, unless a file has its name: that may hold a reader's work."""
    contents = Contents(book)
    folder.mkdir(exist_ok=True)
    for page in contents.pages.values():
        if not page.has_notebook:
            continue
        notebook = convert(contents, page)
        text = "".join(cell.source for cell in notebook.cells)
        version = hashlib.sha256(text.encode()).hexdigest()
        notebook.metadata["chapter_version"] = version

        path = folder / f"{page.name}.ipynb"
        if not path.exists():
            nbformat.write(notebook, path)
        elif version.encode() not in path.read_bytes():
            print(f"Kept {path}, though its chapter has changed. Rename it to get the new one.")


if __name__ == "__main__":
    write_missing(Path(sys.argv[1]), Path(sys.argv[2]))
