"""Several models' reports on the same photos, side by side."""

import statistics
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, computed_field
from scipy.stats import binomtest

from leaflens.evaluation.report import Report

_SIGNIFICANCE = 0.05


class Verdict(BaseModel):
    best: str
    other: str
    difference: float
    p_value: float
    within_noise: bool
    text: str


class Comparison(BaseModel):
    reports: list[Report]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def verdicts(self) -> list[Verdict]:
        best, *others = sorted(self.reports, key=lambda report: -report.accuracy)
        return [_verdict(best, other, _SIGNIFICANCE / len(others)) for other in others]

    def table(self) -> list[list[str]]:
        """A row for each measure and a column for each recipe."""
        return [[name, *map(show, self.reports)] for name, show in _MEASURES.items()]

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def _verdict(best: Report, other: Report, significance: float) -> Verdict:
    """McNemar's exact test: only photos that one got right and the other wrong say anything."""
    right, also_right = (
        {outcome.photo for outcome in report.outcomes if outcome.is_right}
        for report in (best, other)
    )
    wins, disputed = len(right - also_right), len(right ^ also_right)
    p_value = float(binomtest(wins, disputed).pvalue) if disputed else 1.0
    difference, within_noise = best.accuracy - other.accuracy, p_value >= significance
    meaning = "within noise: these photos cannot tell" if within_noise else "more than noise"
    lead = f"leads {other.model} by {100 * difference:.1f} points"
    return Verdict(
        best=best.model,
        other=other.model,
        difference=difference,
        p_value=p_value,
        within_noise=within_noise,
        text=f"{best.model} {lead if difference else f'ties with {other.model}'}, "
        f"which is {meaning} (p = {p_value:.2g}).",
    )


def _epoch_time(report: Report) -> str:
    """Of the last stage, since a frozen one takes next to nothing."""
    last = [
        each["seconds"] for each in report.history if each["stage"] == report.history[-1]["stage"]
    ]
    return f"{statistics.fmean(last):.1f} s" if last else "–"


def _class_mean(measure: str) -> Callable[[Report], str]:
    return lambda report: (
        f"{statistics.fmean(getattr(each, measure) or 0 for each in report.classes):.1%}"
    )


_MEASURES: dict[str, Callable[[Report], str]] = {
    "Recipe": lambda report: report.model,
    "Accuracy": lambda report: f"{report.accuracy:.1%}",
    "95% interval": lambda report: "{:.1%} to {:.1%}".format(*report.accuracy_interval),
    "Top-3": lambda report: f"{report.top3_accuracy:.1%}",
    "Mean precision": _class_mean("precision"),
    "Mean recall": _class_mean("recall"),
    "Mean specificity": _class_mean("specificity"),
    "Mean F1": _class_mean("f1"),
    "Answered ok": lambda report: f"{report.answered_ok.value:.1%}",
    "Right when ok": lambda report: f"{ok.value:.1%}" if (ok := report.right_when_ok) else "–",
    "Calibration gap": lambda report: f"{report.calibration_error or 0:.1%}",
    "Parameters": lambda report: f"{report.parameters / 1e6:.1f} M",
    "Size": lambda report: f"{report.size_bytes / 1e6:.1f} MB",
    "Training time": lambda report: f"{report.training_seconds or 0:.0f} s",
    "Time per epoch": _epoch_time,
    "Latency": lambda report: f"{report.latency_ms:.0f} ms",
}
