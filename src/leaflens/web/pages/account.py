"""The account page and its forms."""

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from leaflens.web import accounts, credentials, exports
from leaflens.web.filters import ScanFilter
from leaflens.web.language import N_
from leaflens.web.pages.visit import SESSION_COOKIE, Field, ThisVisit, Visit, go_to
from leaflens.web.problems import Problem
from leaflens.web.site import ClientAddress, Database

router = APIRouter(prefix="/account")


@router.get("")
def account(visit: ThisVisit, db: Database) -> Response:
    return _page(visit, db)


@router.post("/preferences")
def save_preferences(
    visit: ThisVisit, db: Database, time_zone: Field = "", shares_photos: Field = ""
) -> Response:
    accounts.set_time_zone(visit.user, time_zone)
    visit.user.shares_photos = bool(shares_photos)
    db.commit()
    return go_to("/account?done=saved")


@router.post("/password")
def change_password(
    visit: ThisVisit, db: Database, address: ClientAddress, current: Field = "", new: Field = ""
) -> Response:
    try:
        _confirm_identity(visit, db, current, address)
        accounts.set_password(db, visit.user, new, keep=visit.session)
    except Problem as problem:
        return _page(visit, db, problem, opened="password")
    return go_to("/account?done=password")


@router.post("/tokens")
def create_token(visit: ThisVisit, db: Database, name: Field = "") -> Response:
    _, secret = credentials.issue(db, visit.user, "token", name)
    return _page(visit, db, opened="tokens", new_token=secret)


@router.post("/tokens/{token_id}/revoke")
def revoke_token(visit: ThisVisit, db: Database, token_id: int) -> Response:
    credentials.revoke(db, visit.user, "token", token_id)
    return go_to("/account?done=revoked")


@router.post("/logout")
def log_out(visit: ThisVisit, db: Database) -> Response:
    if visit.session:
        credentials.revoke(db, visit.user, "session", visit.session.id)
    return _leave("/")


@router.post("/logout-others")
def log_out_others(visit: ThisVisit, db: Database) -> Response:
    credentials.revoke_all(db, visit.user, ["session"], keep=visit.session)
    return go_to("/account?done=others_out")


@router.post("/delete")
def delete_account(
    visit: ThisVisit, db: Database, address: ClientAddress, password: Field = ""
) -> Response:
    try:
        _confirm_identity(visit, db, password, address)
    except Problem as problem:
        return _page(visit, db, problem, opened="delete")
    accounts.delete_user(visit.site.store, db, visit.user)
    return _leave("/?done=account_deleted")


def _confirm_identity(visit: Visit, db: Session, password: str, address: str) -> None:
    """A phone left unlocked must not be enough to take over or destroy the account."""
    try:
        accounts.authenticate(visit.site.store, db, visit.user.username, password, address)
    except Problem as problem:
        if problem.code == "wrong_password":
            raise Problem(403, problem.code, N_("That is not your current password.")) from None
        raise


def _leave(destination: str) -> Response:
    response = go_to(destination)
    response.delete_cookie(SESSION_COOKIE)
    return response


def _page(
    visit: Visit, db: Session, problem: Problem | None = None, opened: str = "", new_token: str = ""
) -> Response:
    return visit.page(
        "account.html",
        problem,
        opened=opened,
        new_token=new_token,
        tokens=credentials.list_tokens(db, visit.user),
        time_zones=accounts.time_zones(),
        reviewed_models=exports.reviewed_models(db, ScanFilter().conditions(visit.user)),
    )
