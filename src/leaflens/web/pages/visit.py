"""One browser request: who made it, in which language, and how to answer with a page."""

import hmac
import re
import secrets
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from leaflens.web import credentials
from leaflens.web.language import N_, choose_language
from leaflens.web.pages.templating import templates
from leaflens.web.problems import Problem
from leaflens.web.site import Database, Site
from leaflens.web.storage.tables import Credential, User
from leaflens.web.wording import Wording

# Every visitor has one, so that the log-in form is protected too. Logging in replaces it.
SESSION_COOKIE = "leaflens_session"
_COOKIE_SECONDS = 400 * 24 * 3600  # The most that browsers allow. The database ends sessions.

# What a redirect's `?done=` can say.
_NOTICES = {
    "saved": N_("Saved."),
    "reviewed": N_("Thank you. Your statistics now use your answer."),
    "scan_deleted": N_("The scan is deleted."),
    "password": N_("Your password is changed. Other devices are logged out."),
    "others_out": N_("Other devices are logged out."),
    "revoked": N_("The token is revoked."),
    "account_deleted": N_("Your account and all its scans and photos are deleted."),
}


class Visit:
    def __init__(self, request: Request, session: Credential | None) -> None:
        self.request, self.session = request, session
        self.site: Site = request.app.state.site
        self.language = choose_language(request)
        self.words = Wording(self.site, self.language)
        self._cookie = request.cookies.get(SESSION_COOKIE) or credentials.new_secret()

    @property
    def user(self) -> User:
        if self.session is None:
            raise Problem(401, "not_logged_in", N_("You are logged out. Log in and try again."))
        return self.session.user

    @property
    def here(self) -> str:
        """This page's address. A form's action has no page, so its section stands in."""
        url = self.request.url
        if self.request.method != "GET":
            return "/" + url.path.split("/")[1]
        return f"{url.path}?{url.query}" if url.query else url.path

    def page(self, template: str, problem: Problem | None = None, **context: object) -> Response:
        notice = _NOTICES.get(self.request.query_params.get("done", ""))
        html = templates(self.language).get_template(template)
        response = HTMLResponse(
            html.render(
                user=self.session and self.session.user,
                words=self.words,
                here=self.here,
                csrf_token=self._csrf_token(secrets.token_hex(8)),
                notice=notice and self.words.translate(notice),
                error=problem and problem.message_in(self.language),
                **context,
            ),
            problem.status if problem else 200,
            problem.headers if problem else None,
        )
        # Another site's POST comes without the cookie, and must not replace it.
        if self.request.method == "GET" and SESSION_COOKIE not in self.request.cookies:
            self.set_cookie(response, SESSION_COOKIE, self._cookie)
        return response

    def set_cookie(self, response: Response, name: str, value: str) -> None:
        secure = self.request.url.scheme == "https"
        response.set_cookie(name, value, _COOKIE_SECONDS, secure=secure, httponly=True)

    def is_own_form(self, token: str) -> bool:
        expected = self._csrf_token(token.partition(".")[0])
        site = self.request.headers.get("sec-fetch-site", "same-origin")
        return site in ("same-origin", "none") and hmac.compare_digest(
            ascii(token), ascii(expected)
        )

    def _csrf_token(self, salt: str) -> str:
        # Salted anew for each page, so that the size of compressed pages cannot give it away.
        return f"{salt}.{self.site.store.sign('csrf', salt, self._cookie)}"


def _visit(request: Request, db: Database) -> Visit:
    cookie = request.cookies.get(SESSION_COOKIE)
    return Visit(request, credentials.recognise(db, "session", cookie) if cookie else None)


ThisVisit = Annotated[Visit, Depends(_visit)]
Field = Annotated[str, Form()]


async def logged_in_user(visit: ThisVisit) -> User:
    return visit.user


async def refuse_forged_forms(request: Request, visit: ThisVisit) -> None:
    if request.method == "POST":
        token = (await request.form()).get("csrf_token", "")
        if not visit.is_own_form(str(token)):
            message = N_("This page is out of date. Reload it and try again.")
            raise Problem(403, "stale_form", message)


def go_to(address: str) -> Response:
    """Redirect within this site only, whatever the address says."""
    is_local = re.fullmatch(r"/(?![/\\])[^\x00-\x1f]*", address)
    return RedirectResponse(address if is_local else "/", 303)


def error_page(request: Request, problem: Problem) -> Response:
    """Reads no database, since that may be what failed."""
    visit = Visit(request, None)
    if problem.code == "not_logged_in":
        return go_to(f"/login?{urlencode({'next': visit.here})}")
    return visit.page("error.html", problem, status=problem.status)


def wants_json(request: Request) -> bool:
    """The upload script asks for JSON, so that it can stay on its page after a failure."""
    return request.headers.get("accept") == "application/json"
