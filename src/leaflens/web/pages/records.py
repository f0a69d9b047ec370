"""History and statistics, which share their filters."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from leaflens.web import scans
from leaflens.web.filters import PagedFilter, ScanFilter
from leaflens.web.pages.charts import Charts
from leaflens.web.pages.visit import ThisVisit
from leaflens.web.site import Database
from leaflens.web.statistics import summarise, values_in_use

router = APIRouter()


@router.get("/scans")
def history(visit: ThisVisit, db: Database, wanted: Annotated[PagedFilter, Query()]) -> Response:
    return visit.page(
        "history.html",
        wanted=wanted,
        in_use=values_in_use(db, visit.user),
        found=scans.list_scans(db, visit.user, wanted),
    )


@router.get("/statistics")
def statistics(visit: ThisVisit, db: Database, wanted: Annotated[ScanFilter, Query()]) -> Response:
    in_use = values_in_use(db, visit.user)
    if len(in_use["model"]) > 1 and not wanted.model:
        # A share of diseases and cultivars together would mean nothing.
        latest = scans.latest_scan(db, visit.user)
        wanted.model = latest.model if latest else None
    summary = summarise(visit.site, db, visit.user, wanted, visit.language)
    charts = Charts(summary, visit.words)
    return visit.page("statistics.html", wanted=wanted, in_use=in_use, stats=summary, charts=charts)
