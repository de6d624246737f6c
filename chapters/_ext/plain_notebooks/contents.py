"""The pages of the book, and the numbers that the site gives to their figures and equations."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import jupytext
import yaml
from markdown_it.renderer import RendererHTML
from markdown_it.tree import SyntaxTreeNode
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser
from nbformat import NotebookNode

REFERENCE_PAGES = {"api", "model"}  # they have code cells, but are for looking things up


class Page(NamedTuple):
    """A page of the book. Its name is that of its file, without the suffix."""

    name: str
    title: str
    source: NotebookNode
    has_notebook: bool
    file: str  # as the contents list it
    part: int  # of the book, from 0. The root counts to the first


class Target(NamedTuple):
    """What a label names: a figure, an equation, or a section, which has no number."""

    page: Page
    number: str | None


class Contents:
    """The book in a folder, as its `_toc.yml` lists it.

    Parameters
    ----------
    root : Path

    Attributes
    ----------
    pages : dict of name to Page
    targets : dict of label to Target
    bibliography : Path
    """

    def __init__(self, root: Path) -> None:
        config = yaml.safe_load((root / "_config.yml").read_bytes())
        toc = yaml.safe_load((root / "_toc.yml").read_bytes())
        syntax = MdParserConfig(enable_extensions=config["parse"]["myst_enable_extensions"])
        self._parser = create_md_parser(syntax, RendererHTML)
        self.root = root
        self.bibliography = root / config["bibtex_bibfiles"][0]
        self.pages: dict[str, Page] = {}
        self.targets: dict[str, Target] = {}

        counts: Counter = Counter()
        for file, part, prefix in _entries(toc):
            page = self._read(file, part)
            self.pages[page.name] = page
            for kind, label in self._labels(page):
                counts[kind, prefix] += 1
                number = None if kind == "section" else f"{prefix}{counts[kind, prefix]}"
                self.targets[label] = Target(page, number)

    def parse(self, myst: str) -> list[SyntaxTreeNode]:
        """Return the paragraphs, lists and other blocks of some text."""
        return SyntaxTreeNode(self._parser.parse(myst)).children

    def _read(self, file: str, part: int) -> Page:
        path = self.root / f"{file}.md"
        source = jupytext.read(path, fmt="md:myst")
        heading = next(block for block in self._blocks(source) if block.type == "heading")
        has_notebook = "kernelspec" in source.metadata and path.stem not in REFERENCE_PAGES
        return Page(path.stem, heading.children[0].content, source, has_notebook, file, part)

    def _blocks(self, source: NotebookNode) -> Iterator[SyntaxTreeNode]:
        for cell in source.cells:
            if cell.cell_type == "markdown":
                yield from self.parse(cell.source)

    def _labels(self, page: Page) -> Iterator[tuple[str, str]]:
        for cell in page.source.cells:
            if figure := figure_of(cell):
                yield "figure", figure["name"]
        for block in self._blocks(page.source):
            if block.type == "math_block_label":
                yield "equation", block.info
            if block.type == "myst_target":
                yield "section", block.content


def figure_of(cell: NotebookNode) -> dict | None:
    """Return the name and caption of the figure that a cell draws, if it draws one."""
    return cell.metadata.get("mystnb", {}).get("figure")


def _entries(toc: dict) -> Iterator[tuple[str, int, str]]:
    """Yield each page's file, its part, and the prefix of its numbers.

    Chapter 3 counts 3.1, 3.2, ... The pages without a number share one count: 1, 2, ...
    """
    yield toc["root"], 0, ""
    for index, part in enumerate(toc.get("parts", [])):
        for number, chapter in enumerate(part["chapters"], 1):
            yield chapter["file"], index, f"{number}." if part.get("numbered") else ""
