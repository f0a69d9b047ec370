"""What each model knows, with signs and advice. Open to visitors without an account."""

from fastapi import APIRouter, Response

from leaflens.web.pages.visit import ThisVisit
from leaflens.web.problems import not_found

router = APIRouter()


@router.get("/guide")
def guide(visit: ThisVisit, model: str = "", label: str = "") -> Response:
    chosen = visit.site.model(model)
    if not label:
        return visit.page("guide.html", model=chosen, models=visit.site.models)
    entry = chosen.catalog.entry(label, visit.language)
    if entry is None and label not in chosen.labels:
        raise not_found()
    return visit.page("guide_entry.html", model=chosen, label=label, entry=entry)
