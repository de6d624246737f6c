"""The built book in headless Chromium, with nothing to reach but a server on this machine."""

import io
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import matplotlib.image
import nbformat
import numpy as np
import pytest
from playwright.sync_api import expect

from plain_notebooks.contents import Contents

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build" / "html"
CHAPTERS = sorted((ROOT / "chapters").glob("*.md"))
each_chapter = pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def origin():
    assert SITE.is_dir(), "Run `make book` first."
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def contents():
    return Contents(ROOT)


@pytest.fixture
def page(browser, origin):
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    faults = []
    page.route(lambda url: not url.startswith(origin), lambda route: route.abort())
    page.on("console", lambda note: note.type == "error" and faults.append(note.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("response", lambda response: response.status >= 400 and faults.append(response.url))
    yield page
    found = list(faults)
    page.close()
    assert found == []


@each_chapter
def test_page(page, origin, chapter):
    page.goto(f"{origin}/chapters/{chapter.stem}.html")
    page.evaluate("window.MathJax?.startup?.promise.then(() => document.fonts.ready).then(() => 0)")

    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        if link.startswith(origin):
            target = SITE / unquote(urlsplit(link).path[1:])
            anchor = unquote(urlsplit(link).fragment)
            assert target.is_file(), link
            assert not anchor or f'id="{anchor}"' in target.read_text(), link

    assert page.locator(".math:not(:has(mjx-container))").all_inner_texts() == []
    assert page.locator("mjx-merror, mjx-mtext[style*=red]").count() == 0

    for slider in page.locator(".pdp-slider").all():
        before = slider.locator("img:visible").get_attribute("src")
        slider.locator("input").press("ArrowRight")
        assert slider.locator("img:visible").get_attribute("src") != before

    # Text is drawn for a light ground, which must stay light and opaque on a dark page.
    page.evaluate("document.documentElement.dataset.theme = 'dark'")
    for image in page.locator("article img:visible").all():
        assert " " in image.get_attribute("alt"), "an image lacks alt text"
        pixels = matplotlib.image.imread(io.BytesIO(image.screenshot()))[..., :3].mean(axis=2)
        assert np.quantile(pixels, 0.8) > 0.7 and pixels.min() < 0.35

    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375", timeout=3000)


@each_chapter
def test_download(page, origin, contents, chapter):
    page.goto(f"{origin}/chapters/{chapter.stem}.html")
    button = page.locator("a.btn-download-notebook-button")
    assert button.count() == contents.pages[chapter.stem].has_notebook
    if not button.count():
        return
    notebook = nbformat.read(SITE / "chapters" / button.get_attribute("href"), as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert all(cell.outputs for cell in code if "\nshow_text(" in cell.source)
    assert any(cell.outputs for cell in code)

    source = "".join(cell.source for cell in notebook.cells)
    figures = [number.strip() for number in page.locator(".caption-number").all_text_contents()]
    equations = [number.strip("()#") for number in page.locator(".eqno").all_text_contents()]
    assert re.findall(r"\*\*(Fig\. [\d.]+)\*\*", source) == figures
    assert re.findall(r"\\tag\{+([\d.]+)", source) == equations


@pytest.mark.parametrize("name", ["synthetic", "real"])
def test_the_model_written_by_hand_is_that_of_the_experiments(name):
    page = (SITE / "chapters" / f"{name}.html").read_text()
    assert "same arguments: True\nsame labels: True" in page


def test_each_evidence_link_lands_on_its_section(page, origin):
    page.goto(f"{origin}/chapters/verdicts.html")
    links = page.get_by_role("link", name="Evidence", exact=True)
    addresses = links.evaluate_all("links => links.map(a => a.href)")
    assert len(addresses) == (ROOT / "chapters" / "verdicts.md").read_text().count("[Evidence]")
    for address in map(urlsplit, addresses):
        assert address.fragment, address.path
        assert f'id="{address.fragment}"' in (SITE / address.path[1:]).read_text(), address


def test_there_are_sliders():
    pages = [path.read_text() for path in SITE.glob("chapters/*.html")]
    assert sum('class="pdp-slider"' in page for page in pages) >= 3


def test_search(page, origin):
    page.goto(f"{origin}/search.html?q=stick-breaking")
    expect(page.locator("#search-results a[href*='sticks.html']").first).to_be_visible()
    page.wait_for_load_state("networkidle")


def test_a_cell_that_raises_fails_the_build_twice(tmp_path):
    for name in "_config.yml", "Makefile":
        shutil.copy(ROOT / name, tmp_path)
    shutil.copytree(ROOT / "chapters", tmp_path / "chapters", ignore=shutil.ignore_patterns("*.md"))
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: page\n")
    header = "---\nkernelspec: {display_name: Python, name: python3}\nfile_format: mystnb\n---\n"
    make = ["make", "book", "-o", ".venv/installed", f"BIN={Path(sys.executable).parent}"]
    for cell, passes in ("1 / 1", True), ("1 / 0", False), (None, False):
        if cell:
            (tmp_path / "page.md").write_text(header + f"# Page\n\n```{{code-cell}}\n{cell}\n```\n")
        build = subprocess.run(make, cwd=tmp_path, capture_output=True, text=True)
        assert (build.returncode == 0) == passes, build.stderr
