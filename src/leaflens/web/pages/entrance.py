"""Welcome, register, log in and switch language."""

from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from leaflens.catalog import LANGUAGES
from leaflens.web import accounts, credentials
from leaflens.web.language import LANGUAGE_COOKIE
from leaflens.web.pages.visit import SESSION_COOKIE, Field, ThisVisit, Visit, go_to
from leaflens.web.problems import Problem, not_found
from leaflens.web.site import ClientAddress, Database
from leaflens.web.storage.tables import User

router = APIRouter()


@router.get("/")
def welcome(visit: ThisVisit, db: Database) -> Response:
    if visit.session:
        return go_to("/diagnose")
    return visit.page("welcome.html", can_register=accounts.registration_is_open(db))


@router.get("/register")
def registration_form(visit: ThisVisit, db: Database) -> Response:
    return _form(visit, db, "register.html")


@router.post("/register")
def register(
    visit: ThisVisit,
    db: Database,
    address: ClientAddress,
    username: Field = "",
    password: Field = "",
    time_zone: Field = "",
) -> Response:
    try:
        user = accounts.register(visit.site.store, db, username, password, address)
    except Problem as problem:
        return _form(visit, db, "register.html", problem, username)
    return _enter(visit, db, user, time_zone, "/diagnose")


@router.get("/login")
def login_form(visit: ThisVisit, db: Database, next: str = "/diagnose") -> Response:
    return _form(visit, db, "login.html", next=next)


@router.post("/login")
def log_in(
    visit: ThisVisit,
    db: Database,
    address: ClientAddress,
    username: Field = "",
    password: Field = "",
    time_zone: Field = "",
    next: Field = "/diagnose",
) -> Response:
    try:
        user = accounts.authenticate(visit.site.store, db, username, password, address)
    except Problem as problem:
        return _form(visit, db, "login.html", problem, username, next)
    return _enter(visit, db, user, time_zone, next)


@router.get("/language/{language}")
def switch_language(visit: ThisVisit, language: str, next: str = "/") -> Response:
    if language not in LANGUAGES:
        raise not_found()
    response = go_to(next)
    visit.set_cookie(response, LANGUAGE_COOKIE, language)
    return response


def _form(
    visit: Visit,
    db: Session,
    template: str,
    problem: Problem | None = None,
    username: str = "",
    next: str = "",
) -> Response:
    can_register = accounts.registration_is_open(db)
    return visit.page(template, problem, username=username, next=next, can_register=can_register)


def _enter(visit: Visit, db: Session, user: User, browser_zone: str, destination: str) -> Response:
    if user.time_zone is None and browser_zone in accounts.time_zones():
        user.time_zone = browser_zone
    if visit.session:
        db.delete(visit.session)
    _, secret = credentials.issue(db, user, "session")
    response = go_to(destination)
    visit.set_cookie(response, SESSION_COOKIE, secret)
    return response
