"""The book has no live code, and thebe's script declares its constants twice, a console error."""

from typing import Any


def drop_thebe(app: Any, name: str, template: str, context: dict, doctree: Any) -> None:
    scripts = context.get("script_files", [])
    scripts[:] = [s for s in scripts if "thebe" not in f"{s.filename}{s.attributes}".lower()]


def setup(app: Any) -> dict:
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}
