"""What every request shares: the store and the served models."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, Request
from sqlalchemy.orm import Session

from leaflens.catalog import Catalog
from leaflens.errors import UsageError
from leaflens.models.model import Model
from leaflens.parallel import usable_cores
from leaflens.web.language import N_
from leaflens.web.problems import Problem
from leaflens.web.storage.store import Store

Outcome = TypeVar("Outcome")


class Site:
    def __init__(self, store: Store, models: Sequence[Model]) -> None:
        self.store = store
        self.models = {model.name: model for model in models}
        if len(self.models) < len(models):
            names = ", ".join(model.name for model in models)
            raise UsageError(f"Each served model needs a name of its own, but these are: {names}.")
        self._built_in_catalog = Catalog()
        self._photo_workers = CapacityLimiter(usable_cores())

    def model(self, name: str | None = None) -> Model:
        """The named model, or else the first one served."""
        if not name:
            return next(iter(self.models.values()))
        if name not in self.models:
            message = N_("That model is not served here. Choose from: %(names)s.")
            raise Problem(422, "unknown_model", message, names=", ".join(self.models))
        return self.models[name]

    def catalog(self, model_name: str) -> Catalog:
        """Old scans keep readable names after their model has been retired."""
        model = self.models.get(model_name)
        return model.catalog if model else self._built_in_catalog

    async def work_on_photos(self, work: Callable[[], Outcome]) -> Outcome:
        """Photos queue for their own few threads, which bounds memory and leaves pages theirs."""
        return await to_thread.run_sync(work, limiter=self._photo_workers)


async def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


ThisSite = Annotated[Site, Depends(_site)]


def _database(site: ThisSite) -> Iterator[Session]:
    with site.store.session() as db:
        yield db


async def _client_address(request: Request) -> str:
    return request.client.host if request.client else ""


Database = Annotated[Session, Depends(_database)]
ClientAddress = Annotated[str, Depends(_client_address)]
