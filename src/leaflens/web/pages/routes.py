"""Every page. No form can be added without the check against forgery."""

from fastapi import APIRouter, Depends

from leaflens.web.downloads import download_routes
from leaflens.web.pages import account, diagnose, entrance, guide, records, scan
from leaflens.web.pages.visit import logged_in_user, refuse_forged_forms

page_routes = APIRouter(include_in_schema=False, dependencies=[Depends(refuse_forged_forms)])
for _router in (entrance.router, guide.router, download_routes(logged_in_user)):
    page_routes.include_router(_router)
for _router in (diagnose.router, scan.router, records.router, account.router):
    page_routes.include_router(_router, dependencies=[Depends(logged_in_user)])
