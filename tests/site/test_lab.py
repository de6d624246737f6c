"""`make lab` in a folder whose name has a space, seen in a JupyterLab with no extensions."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from ..helpers import ROOT

ADDRESS = re.compile(r"(http://127\.0\.0\.1:\d+/)lab\?token=(\w+)")
PATIENCE = 300_000  # milliseconds, which is enough to compile the library


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Yield the address of the server, and its token."""
    clone = tmp_path_factory.mktemp("lab") / "my clone"
    shutil.copytree(ROOT / "chapters", clone / "chapters")
    for name in "Makefile", "_config.yml", "_toc.yml":
        shutil.copy(ROOT / name, clone)
    options = [
        "--core-mode",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--ServerApp.jpserver_extensions=jupyterlab_jupytext=False",
        "--LabApp.news_url=''",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    make = ["make", "lab", "-o", ".venv/installed", f"BIN={Path(sys.executable).parent}"]
    own_folders = {
        "JUPYTER_CONFIG_DIR": str(clone / "config"),
        "JUPYTER_DATA_DIR": str(clone / "data"),
        "JUPYTER_RUNTIME_DIR": str(clone / "runtime"),
    }
    server = subprocess.Popen(
        [*make, f"LAB_OPTIONS={' '.join(options)}"],
        cwd=clone,
        env=os.environ | own_folders,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        addresses = filter(None, map(ADDRESS.search, server.stderr))
        address = next(addresses, None)
        assert address, "The server did not start."
        yield address.groups()
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.communicate()


def choose(page, menu, item):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def test_a_chapter_reads_and_runs_in_plain_jupyterlab(browser, lab):
    origin, token = lab
    page = browser.new_page(viewport={"width": 1280, "height": 16_000})  # Lab draws only what fits
    page.route(lambda url: not url.startswith(origin), lambda route: route.abort())
    page.goto(f"{origin}lab/tree/restaurant.ipynb?token={token}")
    config = json.loads(page.locator("#jupyter-config-data").text_content())
    assert config["federated_extensions"] == []

    notebook = page.locator(".jp-Notebook")
    expect(page.get_by_text("| Idle")).to_be_visible(timeout=PATIENCE)
    expect(notebook.locator(".jp-Cell").first).to_contain_text('pip install ".[notebooks]"')
    choose(page, "Run", "Run All Cells")
    last_answer = notebook.locator("details", has_text="[25, 25, 25, 25]: alpha = ")
    expect(last_answer).to_be_visible(timeout=PATIENCE)

    text = notebook.inner_text()
    assert re.search(r"Fig\. 1\.\d Every partition of four customers", text)
    assert "[Navarro and Perfors, n.d.]" in text
    assert "agree on all 203 partitions" in text
    assert re.findall(r"\{\w+[\w:]*\}|:::|\$|\*\*|`|\]\(|\\[a-z]+|<\w+>|&#", text) == []
    assert notebook.locator("mjx-container[display] mjx-labels").count() > 0  # numbered equations
    assert notebook.locator("mjx-merror, [data-mime-type$=stderr]").count() == 0
    assert "ax.add_patch" not in text

    assert notebook.locator("summary", has_text="Solution").count() >= 3
    assert notebook.locator("details[open]").count() == 0
    assert "best partition: [" not in text
    notebook.locator("details", has_text="best partition: [").locator("summary").click()
    assert "best partition: [" in notebook.inner_text()

    slider = notebook.locator(".pdp-slider")
    before = slider.locator("img:visible").get_attribute("src")
    slider.locator("input").fill("3")
    assert slider.locator("img:visible").get_attribute("src") != before

    # A sentence follows a change to the cell above it.
    cell = notebook.locator(".cm-content", has_text="partitions(6), Chinese")
    cell.fill(cell.inner_text().replace("partitions(6)", "partitions(5)"))
    for _ in range(2):
        page.keyboard.press("Shift+Enter")
    expect(notebook).to_contain_text("agree on all 52 partitions", timeout=PATIENCE)

    notebook.get_by_role("link", name="something more obvious").click()
    expect(page.locator(".lm-DockPanel-tabBar")).to_contain_text("why-this-prior.ipynb")
    page.close()
