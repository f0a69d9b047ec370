"""Count a user's scans by condition, week and plot. The database does the counting."""

from collections import defaultdict
from datetime import date, timedelta

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from leaflens.web.filters import ScanFilter
from leaflens.web.site import Site
from leaflens.web.storage.tables import Scan, User

MAX_WEEKS = 26
_WEEK = timedelta(weeks=1)
# In the order of an index, which spares the database a sort.
_OUTCOME = (Scan.model, Scan.plot, Scan.final_crop, Scan.final_status, Scan.final_label)


class Tally(BaseModel):
    total: int = 0
    diagnosed: int = Field(default=0, description="Scans answered `ok`, confirmed or corrected.")
    uncertain: int = 0
    unknown: int = 0
    counts: dict[str, int] = Field(default={}, description="The diagnosed scans, by label.")

    def add(self, status: str, label: str | None, count: int) -> None:
        self.total += count
        if label is not None:
            self.diagnosed += count
            self.counts[label] = self.counts.get(label, 0) + count
        elif status == "uncertain":
            self.uncertain += count
        else:
            self.unknown += count


class Week(Tally):
    start: date = Field(description="A Monday, in the account's time zone.")


class Plot(Tally):
    plot: str = Field(description="Empty for the scans without a plot.")


class Condition(BaseModel):
    label: str
    name: str
    count: int
    share: float = Field(description="Of the diagnosed scans.")


class Statistics(Tally):
    time_zone: str
    conditions: list[Condition] = Field(default=[], description="The most frequent first.")
    weeks: list[Week] = Field(
        default=[], description=f"At most {MAX_WEEKS}, ending at the newest scan."
    )
    plots: list[Plot] = []


def summarise(
    site: Site, db: Session, user: User, wanted: ScanFilter, language: str = "en"
) -> Statistics:
    statistics = Statistics(time_zone=user.zone.key)
    plots: dict[str, Plot] = {}
    names: dict[str, str] = {}
    rows = select(*_OUTCOME, func.count()).where(*wanted.conditions(user)).group_by(*_OUTCOME)
    for model, plot, _crop, status, label, count in db.execute(rows):
        statistics.add(status, label, count)
        if plot not in plots:
            plots[plot] = Plot(plot=plot)
        plots[plot].add(status, label, count)
        if label and label not in names:
            names[label] = site.catalog(model).name(label, language)
    statistics.conditions = [
        Condition(label=label, name=names[label], count=count, share=count / statistics.diagnosed)
        for label, count in sorted(statistics.counts.items(), key=lambda pair: (-pair[1], pair[0]))
    ]
    statistics.plots = sorted(plots.values(), key=lambda plot: (-plot.total, plot.plot))
    statistics.weeks = [_week(db, user, wanted, start) for start in _mondays(db, user, wanted)]
    return statistics


def values_in_use(db: Session, user: User) -> dict[str, dict[str, str]]:
    """For each filter field, the values among the user's scans, each with a model that has it."""
    fields = {"plot": Scan.plot, "crop": Scan.final_crop, "label": Scan.final_label}
    found: dict[str, dict[str, str]] = defaultdict(dict)
    query = select(Scan.model, *fields.values()).filter_by(user_id=user.id).group_by(*_OUTCOME)
    for row in db.execute(query):
        for field, value in zip(("model", *fields), row, strict=True):
            if value:
                found[field][value] = row.model
    return found


def _mondays(db: Session, user: User, wanted: ScanFilter) -> list[date]:
    times = select(Scan.created_at).where(*wanted.conditions(user)).limit(1)
    oldest = db.scalar(times.order_by(Scan.created_at))
    newest = db.scalar(times.order_by(Scan.created_at.desc()))
    if not (oldest and newest):
        return []
    last_day = newest.astimezone(user.zone).date()
    last = last_day - timedelta(days=last_day.weekday())
    mondays = [last - back * _WEEK for back in reversed(range(MAX_WEEKS))]
    return [monday for monday in mondays if monday + _WEEK > oldest.astimezone(user.zone).date()]


def _week(db: Session, user: User, wanted: ScanFilter, monday: date) -> Week:
    """Bounds worked out here hold across daylight saving time, and in any database."""
    days = {
        "since": max(monday, wanted.since or date.min),
        "until": min(monday + timedelta(days=6), wanted.until or date.max),
    }
    groups = (Scan.final_status, Scan.final_label)
    rows = select(*groups, func.count()).where(*wanted.model_copy(update=days).conditions(user))
    week = Week(start=monday)
    for status, label, count in db.execute(rows.group_by(*groups)):
        week.add(status, label, count)
    return week
