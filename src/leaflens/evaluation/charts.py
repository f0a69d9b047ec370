"""The report's charts, as SVG."""

import io
import warnings
from collections.abc import Sequence

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from leaflens.evaluation.history import Epoch
from leaflens.evaluation.report import Report

GREEN, AMBER, GRAY = "#1b6b3a", "#b45309", "#9ca3af"


def calibration_chart(report: Report) -> str:
    axes = _axes("Stated probability", "Share right")
    axes.plot([0, 1], [0, 1], color=GRAY, linestyle="--")
    most = max((each.photos for each in report.calibration), default=1)
    for each in report.calibration:
        size = 15 + 150 * each.photos / most
        axes.scatter(each.probability, each.accuracy, size, GREEN, clip_on=False, zorder=3)
    return _svg(axes, percent="xy")


def share_answered_chart(report: Report) -> str:
    axes = _axes("Share answered, surest first", "Share right")
    axes.plot(*zip(*report.accuracy_by_share_answered, strict=True), color=GREEN, clip_on=False)
    if report.right_when_ok:
        point = (report.answered_ok.value, report.right_when_ok.value)
        axes.scatter(*point, color=AMBER, label="answered ok", clip_on=False, zorder=3)
        axes.legend(frameon=False, loc="lower left")
    axes.set(xlim=(0, 1), ylim=(max(report.accuracy - 0.1, 0), 1))
    return _svg(axes, percent="xy")


def history_chart(history: Sequence[Epoch], measure: str) -> str:
    axes = _axes("Epoch", measure.capitalize())
    epochs = range(1, len(history) + 1)
    for part, colour in (("train", GRAY), ("validation", GREEN)):
        values = [dict(epoch)[f"{part}_{measure}"] for epoch in history]
        axes.plot(epochs, values, marker=".", color=colour, label=part)  # type: ignore[arg-type]
    for number in epochs[:-1]:
        if history[number]["stage"] != history[number - 1]["stage"]:
            axes.axvline(number + 0.5, color=GRAY, linestyle=":")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return _svg(axes, percent="y" if measure == "accuracy" else "")


def comparison_chart(reports: Sequence[Report]) -> str:
    axes = _axes("Accuracy, with its 95% interval", "", size=(8, 1.1 + 0.45 * len(reports)))
    for row, report in enumerate(reports):
        axes.plot(report.accuracy_interval, [row, row], color=GRAY, linewidth=3)
        axes.scatter(report.accuracy, row, color=GREEN, zorder=3)
    axes.set_yticks(range(len(reports)), [report.model for report in reports], parse_math=False)
    axes.set_ylim(len(reports) - 0.5, -0.5)
    return _svg(axes, percent="x")


def _axes(across: str, up: str, size: tuple[float, float] = (4.6, 3.2)) -> Axes:
    axes = Figure(figsize=size, layout="constrained").subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e5e7eb")
    return axes


def _svg(axes: Axes, percent: str) -> str:
    for name in percent:
        getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1))
    text = io.StringIO()
    # Text stays text, so that the browser draws the glyphs that Matplotlib's font lacks.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        axes.figure.figure.savefig(text, format="svg")
    return text.getvalue()
