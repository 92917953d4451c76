"""An evaluation's curves, drawn as SVG."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nearspan.evaluation.summary import Evaluation
from nearspan.schemas.evaluation import PlotName

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

Width = Literal["wide", "narrow"]
Curves = Sequence[tuple[str, Evaluation]]

# Okabe and Ito's palette, which stays distinct for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", ":", "-.")
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "nearspan",  # The same curves give the same bytes.
    "text.parse_math": False,  # A recipe's name is the caller's text.
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "legend.fontsize": 9,
}
NARROW_STYLE: dict[Any, Any] = {"font.size": 8, "axes.titlesize": 9, "legend.fontsize": 8, "xtick.labelsize": 7}
SIZES: dict[Width, tuple[float, float]] = {"wide": (7.2, 4.2), "narrow": (3.6, 2.9)}  # inches, without the legend
LEGEND_ROW = 0.2  # inches
LETTERS_AN_INCH = 12
DET_TICKS = (1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95)
MOST_MARKED_POINTS = 40

# matplotlib's settings and fonts are shared by the whole process.
_drawing = threading.Lock()


def draw(name: PlotName, curves: Curves, width: Width = "wide") -> bytes:
    """One plot of every labelled evaluation."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    svg = io.BytesIO()
    with _drawing, rc_context(STYLE | (NARROW_STYLE if width == "narrow" else {})), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The viewer's fonts draw the text, not ours.
        figure = Figure(SIZES[width], layout="constrained")
        PLOTS[name](figure, curves)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
    return svg.getvalue()


def _cmc(figure: "Figure", curves: Curves) -> None:
    axes = _axes(figure, "Cumulative match", "Rank", "Probes found within the rank")
    for place, (label, result) in enumerate(curves):
        line = _line(place, f"{label}: {result.rank1:.1%} at rank 1", len(result.cmc))
        axes.plot(range(1, len(result.cmc) + 1), result.cmc, **line)
    last = max(len(result.cmc) for _, result in curves)
    axes.set_xscale("log")
    ticks = [step * 10**power for power in range(4) for step in (1, 2, 5) if step * 10**power <= last]
    axes.set_xticks(ticks, map(str, ticks))
    axes.minorticks_off()
    _as_rates(axes)
    _legend(figure)


def _dims(figure: "Figure", curves: Curves) -> None:
    repeated = any(len(result.rank1_by_split) > 1 for _, result in curves)
    axes = _axes(figure, "Rank-1 against dimension", "Dimensions", "Rank-1" + ", ± one standard deviation" * repeated)
    for place, (label, result) in enumerate(curves):
        points = [(p.dims, p.rank1, p.rank1_sd or 0) for p in result.by_dims]
        if not points and result.recipe.dims is None:
            axes.axhline(result.rank1, **_line(place, f"{label}: {result.rank1:.1%}, no projection", math.inf))
            continue
        dims, rates, spreads = np.array(points or [(result.recipe.dims or 0, result.rank1, result.rank1_sd or 0)]).T
        line = _line(place, f"{label}: best {result.rank1_peak:.1%}, at {result.peak_dims}", len(dims))
        axes.plot(dims, rates, **line)
        axes.vlines(dims, (rates - spreads).clip(0), (rates + spreads).clip(0, 1), color=line["color"], linewidth=1)
    axes.set_xlim(0, max(axes.get_xlim()[1], 10))
    axes.locator_params("x", integer=True)
    _as_rates(axes)
    _legend(figure)


def _det(figure: "Figure", curves: Curves) -> None:
    axes = _axes(figure, "Detection error trade-off", "False match rate", "False non-match rate")
    tables = [np.array([(p.false_match_rate, p.false_non_match_rate) for p in result.det]) for _, result in curves]
    rates = np.concatenate(tables)
    least = [max(min(float(column[column > 0].min(initial=1)), 0.01), DET_TICKS[0]) / 1.5 for column in rates.T]
    most = (0.6, 0.6 if rates[:, 1].max() < 0.6 else 0.98)
    for place, ((label, result), table) in enumerate(zip(curves, tables, strict=True)):
        # The scale has no zero: a curve that reaches it runs along the edge, where it can still be seen.
        x, y = _deviates(np.maximum(table, least).clip(0, 0.999)).T
        axes.plot(x, y, **_line(place, f"{label}: EER {result.eer:.2%}", math.inf))
    diagonal = _deviates(np.array([max(least), 0.6]))
    axes.plot(diagonal, diagonal, color="#999999", linewidth=0.7, zorder=1)
    for axis, low, high in zip((axes.xaxis, axes.yaxis), least, most, strict=True):
        ticks = np.array([tick for tick in DET_TICKS if low <= tick <= high])
        if axis is axes.xaxis and figure.get_figwidth() < SIZES["wide"][0]:
            ticks = ticks[::-2]
        axis.set_ticks(_deviates(ticks), [f"{100 * tick:g}%" for tick in ticks])
    lows, highs = _deviates(np.array([least, most]))
    axes.set(xlim=(lows[0] - 0.05, highs[0]), ylim=(lows[1] - 0.05, highs[1]))
    _legend(figure)


def _scores(figure: "Figure", curves: Curves) -> None:
    figure.set_figheight(figure.get_figheight() * (0.3 + len(curves) / 2))
    panels = figure.subplots(len(curves), squeeze=False)[:, 0]
    for axes, (label, result) in zip(panels, curves, strict=True):
        bins = result.histogram
        for shares, who, colour in ((bins.impostor, "Impostor", COLOURS[1]), (bins.genuine, "Genuine", COLOURS[0])):
            axes.stairs(shares, bins.edges, fill=True, alpha=0.6, color=colour, label=who)
        if result.open_set:
            axes.axvline(result.open_set.threshold, color="black", linestyle="--", linewidth=1, label="Threshold")
        axes.set_title(_wrapped(figure, label), fontsize="medium")
        axes.set_ylabel("Share of scores")
        _as_percent(axes.yaxis)
    panels[-1].set_xlabel("Score")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower left", ncols=3)


def _axes(figure: "Figure", title: str, x: str, y: str) -> "Axes":
    return figure.add_subplot(title=title, xlabel=x, ylabel=y)


def _line(place: int, label: str, points: float) -> dict[str, Any]:
    turn, colour = divmod(place, len(COLOURS))
    marker = "o" if points <= MOST_MARKED_POINTS else ""
    style = {"color": COLOURS[colour], "ls": DASHES[turn % len(DASHES)], "marker": marker, "ms": 3.5}
    return {"label": label, "gid": f"recipe-{place}", **style}


def _legend(figure: "Figure") -> None:
    """Labels are passed by hand, because matplotlib would hide one that starts with an underscore."""
    lines = [line for line in figure.axes[0].lines if line.get_gid()]
    labels = [_wrapped(figure, str(line.get_label())) for line in lines]
    figure.set_figheight(figure.get_figheight() + LEGEND_ROW * sum(label.count("\n") + 1 for label in labels))
    legend = figure.legend(lines, [" "] * len(lines), loc="outside lower left")
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _wrapped(figure: "Figure", text: str) -> str:
    return textwrap.fill(text, int(LETTERS_AN_INCH * figure.get_figwidth()))


def _as_rates(axes: "Axes") -> None:
    """Show the y axis in percent, with no ticks that a rate cannot reach."""
    low, high = axes.get_ylim()
    low, high = max(low, 0), min(high, 1)
    margin = (high - low) / 50
    axes.set_ylim(low - margin, high + margin)
    _as_percent(axes.yaxis)


def _as_percent(axis: "Axis") -> None:
    axis.set_major_formatter(lambda rate, _: f"{round(100 * rate, 4) + 0:g}%")


def _deviates(rates: Any) -> Any:
    """Rates on the normal-deviate scale, on which normally distributed scores give a straight DET curve."""
    return np.vectorize(NormalDist().inv_cdf, otypes=[float])(rates)


PLOTS: dict[PlotName, Callable[["Figure", Curves], None]] = {"cmc": _cmc, "det": _det, "scores": _scores, "dims": _dims}
