"""Accounts and tokens."""

from fastapi import APIRouter

from leaflens.web import accounts, credentials
from leaflens.web.api import schemas
from leaflens.web.api.bearer import Caller
from leaflens.web.site import ClientAddress, Database, ThisSite

router = APIRouter(tags=["accounts"])


@router.post("/accounts", status_code=201)
def create_account(
    site: ThisSite, db: Database, address: ClientAddress, body: schemas.NewAccount
) -> schemas.Account:
    user = accounts.register(site.store, db, body.username, body.password, address, body.time_zone)
    return schemas.Account.model_validate(user)


@router.post("/tokens", status_code=201)
def create_token(
    site: ThisSite, db: Database, address: ClientAddress, body: schemas.NewToken
) -> schemas.IssuedToken:
    user = accounts.authenticate(site.store, db, body.username, body.password, address)
    token, secret = credentials.issue(db, user, "token", body.name)
    return schemas.IssuedToken(**dict(schemas.Token.model_validate(token)), token=secret)


@router.get("/tokens")
def list_tokens(db: Database, user: Caller) -> list[schemas.Token]:
    return [schemas.Token.model_validate(token) for token in credentials.list_tokens(db, user)]


@router.delete("/tokens/{id}", status_code=204)
def revoke_token(db: Database, user: Caller, id: int) -> None:
    credentials.revoke(db, user, "token", id)
