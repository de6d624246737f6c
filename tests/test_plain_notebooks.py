"""The conversion of chapters to plain notebooks. tests/site and tests/notebooks run them."""

import ast
import re
import shutil

import nbformat
import pytest
from markdown_it import MarkdownIt

from plain_notebooks.__main__ import write_missing
from plain_notebooks.cells import convert
from plain_notebooks.contents import Contents

from .helpers import ROOT, python

# Roles, directives, their options, labels, definitions, and links to sources or labels.
MYST = re.compile(r"\{[a-z:]+\}`|```\{|:::|^:[\w-]*:? |^\(.*\)=|\$\$ \(|\.md\)|\]\(#", re.MULTILINE)
HEADER = "---\nkernelspec: {display_name: Python, name: python3}\n---\n"


@pytest.fixture(scope="module")
def contents():
    return Contents(ROOT)


@pytest.fixture(scope="module")
def notebooks(contents):
    pages = [page for page in contents.pages.values() if page.has_notebook]
    return {page.name: convert(contents, page) for page in pages}


@pytest.fixture
def small_book(tmp_path):
    """A book whose one page, page.md, is for the test to write."""
    (tmp_path / "chapters").mkdir()
    for name in "_config.yml", "chapters/references.bib":
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / "_toc.yml").write_text("root: page\n")
    return tmp_path


def converted(book, myst):
    (book / "page.md").write_text(f"{HEADER}# Title\n\n{myst}\n")
    contents = Contents(book)
    return convert(contents, contents.pages["page"])


def shown_by(notebook):
    """The Markdown that the notebook's code displays, in an IPython of a new process."""
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    script = f"""
from IPython import InteractiveShell
shell, shown = InteractiveShell.instance(), []
shell.display_formatter.active_types = shell.display_formatter.format_types
shell.display_pub.publish = lambda data, **rest: shown.append(data["text/markdown"])
for source in {sources!r}:
    shell.run_cell(source).raise_error()
print(*shown, end="")
"""
    return python(script).stdout


def text_of(notebook):
    return "\n\n".join(cell.source for cell in notebook.cells)


def test_no_notebook_holds_myst(contents, notebooks):
    for name, notebook in notebooks.items():
        assert MYST.search(text_of(contents.pages[name].source)), name
        assert MYST.findall(text_of(notebook)) == [], name
        nbformat.validate(notebook)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                ast.parse(cell.source.removeprefix("%%folded Show the output"))


def test_reference_pages_stay_on_the_site_and_no_link_leads_to_one(notebooks):
    assert {"index", "real", "your-data"} <= notebooks.keys()
    assert not {"api", "model", "notation", "performance"} & notebooks.keys()
    for notebook in notebooks.values():
        assert set(re.findall(r"\]\(([\w-]+)\.ipynb\)", text_of(notebook))) <= notebooks.keys()
    assert "(see *The default model*, on the site)" in text_of(notebooks["your-data"])


def test_no_word_and_no_code_is_lost(contents, notebooks):
    labels = re.compile(r"\{[\w:]+\}`.*?`|:::.*|:class:.*|\$\$ \(.*\)|\]\(.*?\)|\([\w-]+\)=\n")
    for name, notebook in notebooks.items():
        text = text_of(notebook)
        words = iter(re.findall(r"\w+", text.lower()))
        for cell in contents.pages[name].source.cells:
            if cell.cell_type == "code":
                assert cell.source in text
                continue
            for word in re.findall(r"\w+", labels.sub(" ", cell.source).lower()):
                assert word in words, (name, word)  # in order, as the search consumes them


def test_citations_and_equations_are_resolved(small_book):
    myst = "{cite:t}`lu2018` and {cite:p}`miller2013` use {eq}`b`.\n\n$$x$$ (a)\n\n$$y$$ (b)"
    text = text_of(converted(small_book, myst))
    assert r"Lu et al. \[2018\] and \[Miller and Harrison, 2013\] use (2)." in text
    assert "$$\ny\n\\tag{2}\n$$" in text
    assert "- J. Lu, M. Li, and D. Dunson. Reducing over-clustering" in text
    assert "Wallach" not in text


def test_a_computed_value_stays_text(small_book):
    value = "<b>a</b> *b* [c](d) _e_ &amp; {} \\"
    notebook = converted(small_book, f"$x_{{1}}$ is {{eval}}`{value!r}` and {{eval}}`'$'`.")
    page = MarkdownIt().render(shown_by(notebook))
    escaped = "&lt;b&gt;a&lt;/b&gt; *b* [c](d) _e_ &amp;amp; {} \\"
    assert page == f"<p>$x_{{1}}$ is {escaped} and <span>$</span>.</p>\n"


def test_an_answer_is_shown_in_a_closed_box(small_book):
    cell = "```{code-cell}\n:tags: [hide-cell]\n\nprint('<one>')\n1 + 1\n```"
    shown = shown_by(converted(small_book, cell))
    assert shown.startswith("<details><summary>")
    assert shown.endswith("<pre>&lt;one&gt;\n</pre>\n\n<pre>2</pre>\n\n</details>")


@pytest.mark.parametrize("myst", ["{kbd}`x`", "```{tip}\nx\n```", ":::{card}\nx\n:::"])
def test_unknown_syntax_is_an_error(small_book, myst):
    with pytest.raises(ValueError, match=r"page\.md uses .*\{(kbd|tip|card)\}"):
        converted(small_book, myst)


def test_a_readers_notebook_is_never_overwritten(small_book, capsys):
    folder = small_book / "my notebooks"
    path = folder / "page.ipynb"
    converted(small_book, "First edition.")
    write_missing(small_book, folder)
    edited = path.read_text().replace("First edition.", "My notes.")
    path.write_text(edited)

    write_missing(small_book, folder)
    assert capsys.readouterr().out == ""
    converted(small_book, "Second edition.")
    write_missing(small_book, folder)
    assert "its chapter has changed" in capsys.readouterr().out
    assert path.read_text() == edited

    path.unlink()
    write_missing(small_book, folder)
    assert "Second edition." in path.read_text()
