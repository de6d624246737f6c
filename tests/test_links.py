"""Each verdict leads to the section that holds its evidence. tests/site checks the built pages."""

import re

import pytest

from plain_notebooks.contents import Contents

from .helpers import ROOT

CONTENTS = Contents(ROOT)


def faults_of(text):
    """The rows of verdicts that lack exactly one evidence link, to a label on another page."""
    faults = []
    for row in re.findall(r"^\|.*\| \*\*.*\|$", text, re.MULTILINE):
        links = re.findall(r"\[Evidence\]\(#([\w-]+)\)", row)
        target = CONTENTS.targets.get(links[0]) if len(links) == 1 else None
        if not target or target.page.name == "verdicts":
            faults.append(row)
    return faults


def test_each_verdict_links_to_a_label():
    text = (ROOT / "chapters" / "verdicts.md").read_text()
    assert faults_of(text) == []
    # With every link broken, all are reported: so none lies in a row that the check skips.
    broken = text.replace("[Evidence](#", "[Evidence](#no-")
    assert len(faults_of(broken)) == text.count("[Evidence]") > 40


@pytest.mark.parametrize("link", ["", "[Evidence](real.md)", "[Evidence](#real-tabel)"])
def test_a_link_without_a_label_is_caught(link):
    assert faults_of(f"| A claim | **Replicated.** {link} |")
    assert not faults_of("| A claim | **Replicated.** [Evidence](#real-table) |")
