# Helpers for this notebook's text and folded answers. Run this cell first.
import html
import re

from IPython import get_ipython
from IPython.display import HTML, Markdown, display
from IPython.utils.capture import RichOutput, capture_output


def as_markdown(value: object) -> str:
    """Write a value so that Markdown shows it as it is. Only an `HTML` object is markup."""
    if isinstance(value, HTML):
        return value.data
    text = re.sub(r"[\\`*_~\[\]<>&|#]", lambda match: f"&#{ord(match[0])};", str(value))
    return text.replace("$", "<span>&#36;</span>")  # or two of them would enclose a formula


def show(markdown: str, originals: list) -> None:
    """The book's site lays out the originals in its own way."""
    display(Markdown(markdown), metadata={"originals": originals})


def show_text(template: str, *values: object) -> None:
    """Show Markdown, with a value in place of each {}."""
    originals = [get_ipython().display_formatter.format(value)[0] for value in values]
    show(template.format(*map(as_markdown, values)), originals)


def as_block(output: RichOutput) -> str:
    """Write an output of a cell as a block of Markdown."""
    if "image/png" in output.data:
        return f'<img src="data:image/png;base64,{output.data["image/png"]}">'
    for kind in "text/markdown", "text/html":
        if kind in output.data:
            # A table's style sheet is dropped, as Markdown would print it.
            return re.sub(r"(?s)<style.*?</style>\s*", "", output.data[kind])
    return f"<pre>{html.escape(output.data['text/plain'])}</pre>"


def folded(title: str, code: str) -> None:
    """Run a cell, and show its output in a closed box. Jupyter's own fold opens at each run."""
    with capture_output(stderr=False) as captured:
        result = get_ipython().run_cell(code)
    result.raise_error()
    printed = [RichOutput({"text/plain": captured.stdout})] if captured.stdout else []
    outputs = printed + captured.outputs
    body = "\n\n".join(map(as_block, outputs))
    originals = [
        {"output_type": "display_data", "data": output.data, "metadata": output.metadata}
        for output in outputs
    ]
    show(f"<details><summary>{html.escape(title)}</summary>\n\n{body}\n\n</details>", originals)


get_ipython().register_magic_function(folded, "cell")
