"""Which of a user's scans to list, count or export."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from pydantic import AfterValidator, BaseModel, Field, model_validator
from sqlalchemy import ColumnElement

from leaflens.web.storage.tables import Scan, User
from leaflens.web.text import storable

Text = Annotated[str, AfterValidator(storable)]


def _within_reason(day: date) -> date:
    # Time zone arithmetic overflows near the ends of the calendar.
    return min(max(day, date(1970, 1, 1)), date(9000, 1, 1))


Day = Annotated[date, AfterValidator(_within_reason)]


class ScanFilter(BaseModel):
    """Corrections count: a corrected scan matches its new label, and has the status `ok`."""

    model: Text | None = None
    plot: Text | None = None
    crop: Text | None = None
    label: Text | None = None
    status: Literal["ok", "uncertain", "unknown"] | None = None
    since: Day | None = Field(
        default=None, description="The first day, in the account's time zone."
    )
    until: Day | None = Field(default=None, description="The last day, included.")

    @model_validator(mode="before")
    @classmethod
    def _ignore_blanks(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """A form sends its empty fields too."""
        return {name: value for name, value in fields.items() if value != ""}

    def conditions(self, user: User) -> list[ColumnElement[bool]]:
        wanted = [
            (Scan.user_id, user.id),
            (Scan.model, self.model),
            (Scan.plot, self.plot),
            (Scan.final_crop, self.crop),
            (Scan.final_label, self.label),
            (Scan.final_status, self.status),
        ]
        conditions = [column == value for column, value in wanted if value is not None]
        if self.since:
            conditions.append(Scan.created_at >= datetime.combine(self.since, time.min, user.zone))
        if self.until:
            next_day = self.until + timedelta(days=1)
            conditions.append(Scan.created_at < datetime.combine(next_day, time.min, user.zone))
        return conditions

    def chosen(self) -> dict[str, Any]:
        return self.model_dump(include=set(ScanFilter.model_fields), exclude_none=True)

    def query(self, **changes: object) -> str:
        """The query string for a link to these scans, with some fields changed."""
        fields = self.chosen() | changes
        return urlencode({name: value for name, value in fields.items() if value is not None})


class PagedFilter(ScanFilter):
    page: int = Field(default=1, ge=1, le=1_000_000)
    page_size: int = Field(default=24, ge=1, le=200)
