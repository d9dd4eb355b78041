"""The residual plots and the fitted curve, as charts."""

import numpy as np
from scipy import special

from regsel.analysis.inference.curve import PLOTTED_ROWS, Curve
from regsel.analysis.inference.residuals import Residuals, RowFits, sample_places
from regsel.analysis.output.blocks import Chart, Series
from regsel.data.arrays import Floats

_TREND_BINS = 12


def plotted_rows(residuals: Residuals) -> RowFits:
    count = len(residuals.sample.lines)
    return residuals.sample.take(sample_places(count, PLOTTED_ROWS, residuals.model.design.plan.seed))


def _finite(x: Floats, y: Floats) -> tuple[list[float], list[float]]:
    keep = np.isfinite(x) & np.isfinite(y)
    return x[keep].tolist(), y[keep].tolist()


def _with_trend(x: Floats, y: Floats) -> list[Series]:
    """The points, and a line through the means of runs of at least ten of them."""
    points = Series(*_finite(x, y))
    bins = min(len(points.x) // 10, _TREND_BINS)
    if bins < 3:
        return [points]
    values = np.array([points.x, points.y])
    edges = np.unique(np.quantile(values[0], np.arange(1, bins) / bins))
    group = np.unique(edges.searchsorted(values[0]), return_inverse=True)[1]
    across, up = (np.bincount(group, row) / np.bincount(group) for row in values)
    return [points, Series(across.tolist(), up.tolist(), "local mean", "line")]


def residuals_against_fitted(rows: RowFits) -> Chart:
    zero = Series([float(rows.fitted.min()), float(rows.fitted.max())], [0.0, 0.0], style="faint")
    return Chart(
        "Residuals against fitted", [zero, *_with_trend(rows.fitted, rows.residuals)], "Fitted", "Residual"
    )


def normal_quantiles(rows: RowFits) -> Chart:
    ordered = np.sort(rows.standardised[np.isfinite(rows.standardised)])
    offset = 3 / 8 if len(ordered) <= 10 else 1 / 2  # as R's ppoints
    expected = special.ndtri(
        (np.arange(1, len(ordered) + 1) - offset) / (len(ordered) + 1 - 2 * offset)
    ).tolist()
    ends = expected[:1] + expected[-1:]
    series = [Series(ends, ends, style="faint"), Series(expected, ordered.tolist())]
    return Chart("Normal Q-Q", series, "Normal quantile", "Standardised residual")


def scale_location(rows: RowFits) -> Chart:
    series = _with_trend(rows.fitted, np.sqrt(np.abs(rows.standardised)))
    return Chart("Scale-location", series, "Fitted", "√|standardised residual|")


def leverage_plot(rows: RowFits, residuals: Residuals) -> Chart:
    """With the most influential row marked, and the contours of Cook's distance where they are in view."""
    top = residuals.influential.take(np.isfinite(residuals.influential.cooks))
    rows = RowFits.joined(rows, top.take(~np.isin(top.lines, rows.lines)))
    points = Series(*_finite(rows.leverage, rows.standardised))
    series = [points]
    if top.leverage.any():
        leverage = np.linspace(0, max(points.x), 41)[1:]
        contour = np.sqrt(0.5 * residuals.model.in_use.sum() * (1 - leverage) / leverage)
        contour[contour > 1.2 * np.abs(points.y).max()] = np.nan
        if np.isfinite(contour).any():
            series += [
                Series(*_finite(leverage, contour), "Cook's 0.5", "faint"),
                Series(*_finite(leverage, -contour), style="faint"),
            ]
        label = f"line {top.lines[0]}: Cook's {top.cooks[0]:.2g}"
        series.append(Series(top.leverage[:1].tolist(), top.standardised[:1].tolist(), label, "best"))
    return Chart("Residuals against leverage", series, "Leverage", "Standardised residual")


def curve_chart(curve: Curve, response: str, level: float) -> Chart:
    series = [Series(*_finite(curve.x, curve.y))]
    if not curve.levels and np.isfinite(curve.margin).any():
        series += [
            Series(*_finite(curve.grid, curve.fitted + curve.margin), f"{100 * level:g}% band", "faint"),
            Series(*_finite(curve.grid, curve.fitted - curve.margin), style="faint"),
        ]
    series.append(Series(*_finite(curve.grid, curve.fitted), "fitted", "best" if curve.levels else "line"))
    return Chart(f"{response} along {curve.predictor}", series, curve.predictor, response)
