"""How these tests run a notebook cheaply, and read what it showed."""

import os
import re

from ..helpers import ROOT

SETTINGS = {"PDP_CACHE": str(ROOT / ".pdp-cache")} | os.environ
SETTINGS |= {"PDP_RUNS": "2", "TQDM_DISABLE": "1"}


def outputs_of(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def text_of(cells):
    """What the cells printed, with their sentences and tables."""
    texts = []
    for output in outputs_of(cells):
        data = output.get("data", {})
        texts.append(output.get("text") or data.get("text/markdown") or data.get("text/plain"))
    return re.sub(r" at 0x\w+", "", "\n".join(texts))  # an object's address means nothing


def warnings_of(cells):
    return [output.text for output in outputs_of(cells) if output.get("name") == "stderr"]
