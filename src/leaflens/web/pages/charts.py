"""Colours and proportions for the charts, which the templates draw as SVG."""

from dataclasses import dataclass

from leaflens.web.language import N_
from leaflens.web.statistics import Statistics, Tally
from leaflens.web.wording import Wording, kind_of

# The style sheet has `series-0` to `series-5`. More colours could not be told apart.
_COLOURS = 6


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    labels: list[str]

    def count_in(self, tally: Tally) -> int:
        return sum(tally.counts.get(label, 0) for label in self.labels)


@dataclass(frozen=True)
class Segment:
    """A series' part of one bar, in percent of the bar."""

    series: Series
    count: int
    start: float
    size: float


class Charts:
    def __init__(self, statistics: Statistics, words: Wording) -> None:
        kinds = [(condition, kind_of(condition.label)) for condition in statistics.conditions]
        healthy = [condition.label for condition, kind in kinds if kind == "healthy"]
        others = [condition for condition, kind in kinds if kind != "healthy"]
        rare = [condition.label for condition in others[_COLOURS:]]
        series = [
            *(Series(c.name, f"series-{n}", [c.label]) for n, c in enumerate(others[:_COLOURS])),
            Series(words.translate(N_("Others")), "series-rare", rare),
            Series(words.translate(N_("Healthy")), "series-healthy", healthy),
        ]
        self.series = [one for one in series if one.labels]
        self.colours = {label: one.colour for one in self.series for label in one.labels}
        self.totals = dict.fromkeys(("disease", "healthy", "class"), 0)
        for condition, kind in kinds:
            self.totals[kind] += condition.count

    def segments(self, tally: Tally) -> list[Segment]:
        """Shares of the diagnosed scans only: the others are never drawn as a condition."""
        segments, start = [], 0.0
        for series in self.series:
            if count := series.count_in(tally):
                size = 100 * count / tally.diagnosed
                segments.append(Segment(series, count, round(start, 2), round(size, 2)))
                start += size
        return segments
