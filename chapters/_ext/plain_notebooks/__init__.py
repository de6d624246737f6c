"""Turn a chapter's MyST source into a notebook that any Jupyter can show, with no extension.

Start at `cells.py`. It has `prose.py` rewrite the text, which asks `contents.py` for the book's
titles and numbers and `citations.py` for its references. `in_kernel.py` is copied into each
notebook. The site runs the notebooks (`run_once.py`), and `make lab` writes them unrun
(`__main__.py`).
"""
