"""Plots of a fitted mixture, each on the axes given, and the look that the book's figures share."""

import base64
import html
import io
from collections.abc import Callable, Iterable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .mixture.base import BaseMixture
from .mixture.gaussian import InfiniteGaussianMixture

# Okabe and Ito's colours, with two of Tol's, which colour-blind readers can tell apart.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#999933", "#882255"]
_BLUE, _ORANGE, _GREEN, _PINK, _SKY, _RED, _OLIVE, _WINE = PALETTE
_R_COLOURS = {
    -1: _PINK,
    0: _BLUE,
    0.1: _SKY,
    0.5: _GREEN,
    0.9: _OLIVE,
    1: "#222222",
    1.1: _ORANGE,
    1.2: _ORANGE,
    2: _RED,
    4: _WINE,
}
MOST_MATRIX_POINTS = 500  # about a pixel each


def use_style() -> None:
    """Give all later figures the book's style."""
    settings = {
        "figure.figsize": (7, 3.4),
        "figure.dpi": 110,
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
    sns.set_theme("notebook", "ticks", PALETTE, font_scale=0.85, rc=settings)


def r_colour(r: float) -> str:
    """Return the book's colour for an exponent: cool below 1, black at 1, warm above."""
    channels = np.transpose([to_rgb(colour) for colour in _R_COLOURS.values()])
    red, green, blue = (np.interp(r, list(_R_COLOURS), channel) for channel in channels)
    return to_hex((red, green, blue))


def plot_clusters(
    model: InfiniteGaussianMixture, X: Any, columns: tuple = (0, 1), ax: Axes | None = None
) -> Axes:
    """Scatter two columns of X, given by name or position, with ellipses at two sd."""
    ax = ax or plt.gca()
    frame = pd.DataFrame(X)
    pair = [frame.columns.get_loc(c) if isinstance(c, str) else c for c in columns]
    if len(pair) != 2 or max(pair) >= frame.shape[1]:
        raise ValueError(f"columns must be two of X's {frame.shape[1]} columns, got {columns}.")
    across, up = pair

    colours = np.array(sns.color_palette(PALETTE, model.n_clusters_))
    ax.scatter(frame.iloc[:, across], frame.iloc[:, up], 10, colours[model.predict(X)], lw=0)
    angles = np.linspace(0, 2 * np.pi, 100)
    circle = np.array([np.cos(angles), np.sin(angles)])
    for mean, covariance, colour in zip(model.means_, model.covariances_, colours, strict=True):
        variances, axes = np.linalg.eigh(covariance[np.ix_(pair, pair)])
        outline = mean[pair, None] + 2 * axes * np.sqrt(variances.clip(0)) @ circle
        ax.plot(*outline, color=colour, linewidth=1)
    ax.set_xlabel(str(frame.columns[across]), parse_math=False)
    ax.set_ylabel(str(frame.columns[up]), parse_math=False)
    return ax


def plot_trace(model: BaseMixture, column: str = "log_joint", ax: Axes | None = None) -> Axes:
    """Plot a column of `trace_` against the draw, a line for each chain."""
    colours = sns.color_palette(PALETTE, len(model.draws_))
    trace = model.trace_.reset_index()
    return sns.lineplot(trace, x="draw", y=column, hue="chain", palette=colours, lw=1, ax=ax)


def plot_n_clusters(model: BaseMixture, ax: Axes | None = None) -> Axes:
    """Plot the posterior of the number of occupied clusters."""
    ax = sns.histplot(model.trace_, x="n_clusters", discrete=True, stat="probability", ax=ax)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="occupied clusters", ylabel="posterior probability")
    return ax


def plot_coclustering(model: BaseMixture, ax: Axes | None = None) -> Axes:
    """Show how often points share a cluster: at most 500 points, sorted by cluster."""
    order = np.lexsort((model.uncertainty_, model.labels_))
    stride = (len(order) - 1) // MOST_MATRIX_POINTS + 1
    return sns.heatmap(
        model.coclustering(order[::stride]),
        vmin=0,
        vmax=1,
        cmap="Blues",
        cbar_kws={"label": "share of draws together"},
        square=True,
        xticklabels=False,
        yticklabels=False,
        rasterized=True,
        ax=ax,
    )


_SLIDER = """\
<div class="pdp-slider"><label style="display:flex;gap:1em">{label}\
<input type="range" max="{last}" value="0" style="width:20em;min-width:0" autocomplete="off" \
oninput="this.closest('div').querySelectorAll('img').forEach((image, number) => {{
  image.hidden = number != this.value;
  if (!image.hidden) this.nextSibling.value = image.title;
}})"><output>{first_value}</output></label>{images}</div>"""
_FRAME = """\
<img src="data:image/png;base64,{png}" alt="{alt} ({value})" title="{value}" \
style="max-width:100%"{hidden}>"""


class Slider:
    """Figures behind a slider, which works offline in a page or a notebook.

    Parameters
    ----------
    draw : function
        ``draw(value)`` returns the figure for a value.
    values : iterable
    label : str
        Names the value.
    alt : str
        Describes the figure to those who cannot see it.
    """

    def __init__(self, draw: Callable[[Any], Figure], values: Iterable, label: str, alt: str):
        self.label = label
        self.alt = alt
        self.frames = [(str(value), _as_png(draw(value))) for value in values]

    def _repr_html_(self) -> str:
        images = ""
        for value, png in self.frames:
            hidden = " hidden" if images else ""
            texts = {"alt": html.escape(self.alt), "value": html.escape(value)}
            images += _FRAME.format(png=png, hidden=hidden, **texts)
        return _SLIDER.format(
            label=html.escape(self.label),
            last=len(self.frames) - 1,
            first_value=html.escape(self.frames[0][0]),
            images=images,
        )


def _as_png(figure: Figure) -> str:
    """Close a figure, and return it in base 64."""
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=100)
    plt.close(figure)
    return base64.b64encode(png.getvalue()).decode()
