import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from pdplib import plots

from .examples import BLOBS, fit

FRAME = pd.DataFrame(BLOBS, columns=[r"cost in $\nonsense$", "<b>"])


@pytest.fixture(scope="module")
def model():
    return fit(FRAME)


def test_ellipses_are_at_two_sd_and_names_stay_text(model):
    ax = Figure().subplots()
    assert plots.plot_clusters(model, FRAME, tuple(FRAME), ax) is ax
    ax.figure.draw_without_rendering()  # raises if the name is taken for TeX
    for line, mean, covariance in zip(ax.lines, model.means_, model.covariances_, strict=True):
        offsets = line.get_xydata() - mean
        np.testing.assert_allclose(np.vecdot(offsets @ np.linalg.inv(covariance), offsets), 4)


def test_diagnostic_plots_show_the_fit(model):
    trace, histogram, matrix = Figure().subplots(1, 3)
    line = plots.plot_trace(model, "kappa", trace).lines[1]
    np.testing.assert_allclose(line.get_ydata(), model.trace_.kappa[1])
    heights = [bar.get_height() for bar in plots.plot_n_clusters(model, histogram).patches]
    assert max(heights) == pytest.approx(model.n_clusters_posterior_.max())
    shown = plots.plot_coclustering(model, matrix).collections[0].get_array()
    assert shown.sum() == pytest.approx(model.coclustering().sum())


def test_a_slider_escapes_its_text():
    page = plots.Slider(lambda value: Figure((1, 1)), ['"><i>', 2], "<b>", '"<u>')._repr_html_()
    assert page.count("<img") == 2
    assert not any(tag in page for tag in ("<i>", "<b>", "<u>"))
