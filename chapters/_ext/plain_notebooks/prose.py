"""Rewrite MyST as the plain Markdown that Jupyter reads."""

import html
import re
from pathlib import PurePosixPath
from textwrap import indent

from markdown_it.tree import SyntaxTreeNode

from .citations import Citations
from .contents import Contents, Page

#: Stands on both sides of an expression that the kernel must evaluate. Parsed text never holds it.
COMPUTED = "\0"


def escape(text: str) -> str:
    """Keep Markdown from reading text as markup."""
    return re.sub(r"[\\`*_~\[\]<>&|$]", r"\\\g<0>", text)


class Prose:
    """Rewrites the text of one page. Syntax that it does not know is an error.

    Parameters
    ----------
    contents : Contents
    page : Page
    """

    def __init__(self, contents: Contents, page: Page) -> None:
        self.contents = contents
        self.page = page
        self.citations = Citations(contents.bibliography)

    def blocks(self, myst: str) -> list[str]:
        """Return each paragraph, list or other block of some text, as plain Markdown."""
        nodes = self.contents.parse(myst)
        return [self._block(node) for node in nodes if node.type != "myst_target"]

    def _block(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "paragraph":
                return self._inside(node)
            case "heading":
                return f"{node.markup} {self._inside(node)}"
            case "bullet_list" | "ordered_list":
                return "\n".join(map(self._list_item, node.children))
            case "dl":
                return self._blocks_inside(node)
            case "dt":
                return f"**{self._inside(node)}**"
            case "dd":
                return _quoted(self._blocks_inside(node))
            case "table":
                return self._table(node)
            case "math_block":
                return f"$$\n{node.content.strip()}\n$$"
            case "math_block_label":
                number = self.contents.targets[node.info].number
                return f"$$\n{node.content.strip()}\n\\tag{{{number}}}\n$$"
            case "fence" if not node.info.startswith("{"):
                return f"{node.markup}{node.info}\n{node.content}{node.markup}"
            case "colon_fence" if node.info.startswith(("{note}", "{admonition}")):
                return self._box(node)
        raise self._unknown(f"{node.type} {node.info}")

    def _blocks_inside(self, node: SyntaxTreeNode) -> str:
        return "\n\n".join(map(self._block, node.children))

    def _list_item(self, item: SyntaxTreeNode) -> str:
        marker = f"{item.info}{item.markup} "
        return marker + indent(self._blocks_inside(item), " " * len(marker)).lstrip()

    def _table(self, table: SyntaxTreeNode) -> str:
        rows = []
        for row in table.walk():
            if row.type == "tr":
                rows.append([self._inside(cell) for cell in row.children])
        rows.insert(1, [":--"] * len(rows[0]))
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def _box(self, node: SyntaxTreeNode) -> str:
        title = node.info.partition(" ")[2] or "Note"
        text = re.sub(r"\A:class:.*", "", node.content)
        body = "\n\n".join(self.blocks(text))
        if node.content.startswith(":class: dropdown"):
            return f"<details><summary>{html.escape(title)}</summary>\n\n{body}\n\n</details>"
        return _quoted(f"**{escape(title)}**\n\n{body}")

    def _inside(self, node: SyntaxTreeNode) -> str:
        return "".join(map(self._span, node.children))

    def _span(self, node: SyntaxTreeNode) -> str:
        match node.type:
            case "inline":
                return self._inside(node)
            case "text":
                return escape(node.content)
            case "softbreak":
                return " "  # a computed "1." at the start of a line would begin a list
            case "em" | "strong":
                return f"{node.markup}{self._inside(node)}{node.markup}"
            case "code_inline" | "math_inline":
                content = node.content.replace("\n", " ")
                return f"{node.markup}{content}{node.markup}"
            case "link":
                return self._link(self._inside(node), str(node.attrs["href"]))
            case "myst_role":
                return self._role(node.meta["name"], node.content)
        raise self._unknown(node.type)

    def _role(self, name: str, content: str) -> str:
        match name:
            case "eval":
                return f"{COMPUTED}{content}{COMPUTED}"
            case "eq":
                target = self.contents.targets[content]
                return self._point_to(target.page, f"({target.number})")
            case "numref":
                target = self.contents.targets[content]
                return self._point_to(target.page, f"Fig. {target.number}")
            case "cite" | "cite:p":
                authors, year = self.citations.cite(content)
                return escape(f"[{authors}, {year}]")
            case "cite:t":
                authors, year = self.citations.cite(content)
                return escape(f"{authors} [{year}]")
        raise self._unknown(f"{{{name}}}")

    def _link(self, text: str, address: str) -> str:
        if "://" in address:
            return f"[{text}]({address})"
        if address.startswith("#"):
            return self._point_to(self.contents.targets[address[1:]].page, text)
        return self._point_to(self.contents.pages[PurePosixPath(address).stem], text)

    def _point_to(self, page: Page, text: str) -> str:
        """Link to another notebook. The site has no fixed address, so its pages are only named."""
        if page is self.page:
            return text
        if page.has_notebook:
            return f"[{text}]({page.name}.ipynb)"
        if text.lower() == page.title.lower():
            return f"*{page.title}* (on the site)"
        return f"{text} (see *{page.title}*, on the site)"

    def _unknown(self, syntax: str) -> ValueError:
        return ValueError(f"{self.page.name}.md uses {syntax}, which prose.py cannot rewrite.")


def _quoted(markdown: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in markdown.splitlines())
