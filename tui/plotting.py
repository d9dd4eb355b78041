"""The one adapter to plotext: a Chart in, lines of text out. Needs no running app."""

import math
import threading

import numpy as np
import plotext
from rich.cells import cell_len
from rich.text import Text

from regsel.analysis.output.blocks import Chart, Series
from regsel.analysis.output.cells import printable
from regsel.data.arrays import Floats
from regsel.tui.palette import GREY, MUTED, ORANGE, SERIES_COLOURS, TO_ASCII

_FIGURE_LOCK = threading.Lock()  # plotext's figure is global
_POINTS = "•x+o*%"
_LAYERS = ("faint", "bars", "line", "points", "cursor", "best")
_FINE_SCATTER = 150  # points beyond which a scatter is drawn with braille dots

_Drawn = tuple[Series, Floats, Floats, str, int]  # with its finite x and y, marker and colour


def plain_chart(chart: Chart, width: int = 76, height: int = 14, ascii_only: bool = False) -> str:
    lines = draw_chart(chart, width, height, ascii_only, colour=False)
    text = "\n".join(line.plain for line in lines)
    return text.translate(TO_ASCII) if ascii_only else text


def draw_chart(
    chart: Chart, width: int, height: int, ascii_only: bool = False, colour: bool = True
) -> list[Text]:
    """Exactly `height` lines of `width` cells, with the title and legend in the frame."""
    inner = max(width - 2, 1)
    drawn = _style(chart, ascii_only, colour)
    legend = [
        Text.assemble(
            ("─" if marker == "braille" else marker, f"color({shade})"), " ", printable(series.label)
        )
        for series, _, _, marker, shade in {entry[0].label: entry for entry in drawn}.values()
        if series.label
    ]
    caption = printable(chart.x_label)
    if chart.y_label and chart.y_label.lower() not in chart.title.lower():
        both = f"{printable(chart.y_label)} by {caption}" if caption else printable(chart.y_label)
        caption = both if cell_len(both) <= inner - 3 else caption
    one_line = Text("  ").join(legend)
    in_frame = one_line.cell_len + cell_len(caption) + 6 <= inner
    key, in_edge = ([], one_line) if in_frame else (_wrapped(legend, inner), Text())
    if len(key) > (most := max((height - 5) // 3, 1)):  # what is left over goes before the caption
        key, in_edge = key[:most], Text(" ").join(key[most:])[1:]
    rows = max(height - 2 - len(key), 1)
    body = [*_plot(drawn, inner, rows), *key]
    for line in body:
        line.truncate(inner, overflow="ellipsis", pad=True)
    return [
        _edge("┌┐", Text(printable(chart.title), "bold"), "", inner),
        *(Text.assemble(("│", MUTED), line, ("│", MUTED)) for line in body),
        _edge("└┘", in_edge, caption, inner),
    ][:height]


def _edge(corners: str, left: Text, right: str, inner: int) -> Text:
    start = Text.assemble(" ", left, " ") if left else Text()
    start.truncate(inner, overflow="ellipsis")
    end = Text(f" {right} " if right else "")
    end.truncate(inner - start.cell_len, overflow="ellipsis" if inner > start.cell_len else "crop")
    rule = "─" * (inner - start.cell_len - end.cell_len)
    return Text.assemble((corners[0], MUTED), start, (rule, MUTED), end, (corners[1], MUTED))


def _wrapped(entries: list[Text], width: int) -> list[Text]:
    lines: list[Text] = []
    for entry in entries:
        if lines and lines[-1].cell_len + 2 + entry.cell_len <= width:
            lines[-1] = Text.assemble(lines[-1], "  ", entry)
        else:
            lines.append(Text.assemble(" ", entry))
    return lines


def _style(chart: Chart, ascii_only: bool, colour: bool) -> list[_Drawn]:
    """Series differ in marker as well as colour, unless colour can tell lines apart."""
    drawn: list[_Drawn] = []
    several_lines = len({series.label for series in chart.series if series.style == "line"} - {""}) > 1
    count = 0
    for series in chart.series:
        x, y = np.asarray(series.x, np.float64), np.asarray(series.y, np.float64)
        finite = np.isfinite(x) & np.isfinite(y)
        if not finite.any():
            continue
        fine = "." if ascii_only else "braille"
        marker, shade = _POINTS[count % len(_POINTS)], SERIES_COLOURS[count % len(SERIES_COLOURS)]
        match series.style:
            case "best":
                marker, shade = "◆◇□"[sum(other[0].style == "best" for other in drawn) % 3], ORANGE
            case "cursor":
                marker, shade = "O", ORANGE
            case "faint":
                marker, shade = fine, GREY
            case "bars":
                marker = "█▒░"[sum(other[0].style == "bars" for other in drawn) % 3]
            case "line" if not several_lines or (colour and not ascii_only):
                marker = fine
            case "points" if len(x) > _FINE_SCATTER and not count and not ascii_only:
                marker = fine
        twins = [other for other in drawn if series.label and other[0].label == series.label]
        if twins:  # such as the two edges of a band
            marker, shade = twins[0][3:]
        count += series.style in ("points", "line", "bars") and not twins
        drawn.append((series, x[finite], y[finite], marker, shade))
    return drawn


def _plot(drawn: list[_Drawn], width: int, height: int) -> list[Text]:
    if not drawn or width < 12 or height < 2:
        return [Text(" nothing to plot" if not drawn and not row else "", MUTED) for row in range(height)]
    xs = np.concatenate([_bar_edges(x) if s.style == "bars" else x for s, x, *_ in drawn])
    ys = np.concatenate([np.append(y, 0.0) if s.style == "bars" else y for s, _, y, *_ in drawn])
    (left, right), (bottom, top) = _limits(xs), _limits(ys)
    y_ticks = _ticks(bottom, top, max(height // 2, 3), whole=False)
    x_ticks = _ticks(left, right, max(width // 7, 2), whole=bool((xs == np.rint(xs)).all()))
    cells = width - max(map(len, y_ticks.values())) - 1
    with _FIGURE_LOCK:
        figure = plotext.figure
        figure.clear()
        plotext.terminal.limit(False, False)
        figure.plot_size(width, height)
        figure.theme("colorless")
        figure.axes(False)
        # plotext works in single precision, so it gets positions from 0 to 1 and our own labels.
        for series, x, y, marker, shade in sorted(drawn, key=_layer, reverse=True)[::-1]:
            if series.style == "bars":
                x, y = _bar_columns(x, y, np.linspace(left, right, cells))
            x, y = (x - left) / (right - left), (y - bottom) / (top - bottom)
            if series.style == "points":  # one point for each dot that the canvas has
                kept = np.unique(np.rint(x * 2 * width) * 8 * height + np.rint(y * 4 * height), True)[1]
                x, y = x[kept], y[kept]
            if not len(x):
                continue
            signal = figure.signal(x.tolist(), y.tolist(), marker=plotext.marker(marker, shade))
            if series.style in ("line", "faint"):
                signal.lines()
            figure.draw(signal.fillx() if series.style == "bars" else signal)
        for axis, ticks, low, high in (("x", x_ticks, left, right), ("y", y_ticks, bottom, top)):
            labels = [label + " " * (axis == "y") for label in ticks.values()]
            figure.ruler(axis).lim(0, 1)
            figure.ruler(axis).ticks([(tick - low) / (high - low) for tick in ticks], labels)
        picture = figure.build().string()
    return [Text.from_ansi(line) for line in (picture.splitlines() + [""] * height)[:height]]


def _layer(drawn: _Drawn) -> int:
    """Later layers cover earlier ones, and earlier series later ones. A curve shows through a cloud."""
    series = drawn[0]
    return _LAYERS.index(
        "bars" if series.style == "points" and len(series.x) > _FINE_SCATTER else series.style
    )


def _bar_edges(centres: Floats) -> Floats:
    half = np.diff(np.unique(centres)).min() / 2 if np.ptp(centres) else 0.5
    whole = half == 0.5 and (centres == np.rint(centres)).all()
    margin = 1.0 if whole else half
    return np.array([centres.min() - margin, centres.max() + margin])


def _bar_columns(centres: Floats, heights: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """The height of the bar under each column of cells."""
    half = np.diff(np.unique(centres)).min() / 2 if np.ptp(centres) else 0.5
    distance = np.abs(columns[:, None] - centres)
    reach = max(half * (0.8 if len(centres) * 4 < len(columns) else 1.001), (columns[1] - columns[0]) / 2)
    tallest = np.where(distance <= reach, heights, 0.0).max(axis=1)
    return columns[tallest > 0], tallest[tallest > 0]


def _limits(values: Floats) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    margin = 0.0 if high - low > 1e-13 * abs(high) else abs(high) / 10 or 1.0
    return low - margin, high + margin


def _ticks(low: float, high: float, most: int, whole: bool) -> dict[float, str]:
    """Round positions and their labels; the two ends where fewer than two round ones fit."""
    magnitude = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in (magnitude * multiple for multiple in (1, 2, 5, 10)):
        step = max(step, 1.0) if whole else step
        first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
        if last - first < most:
            break
    ticks = [k * step for k in range(first, last + 1)]
    if len(ticks) < 2:
        ticks, step = [low, high], (high - low) / 10
    decimals = max(-math.floor(math.log10(step) + 1e-9), 0)
    largest = max(abs(low), abs(high))
    digits = max(math.floor(math.log10(largest)) - math.floor(math.log10(step) + 1e-9) + 1, 1)
    spec = f".{decimals}f" if 1e-4 < largest < 1e6 else f".{digits}g"
    return {tick: format(tick + 0.0, spec).replace("e+0", "e").replace("e-0", "e-") for tick in ticks}
