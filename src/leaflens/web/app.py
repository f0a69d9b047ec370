"""Put the web app together."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware

from leaflens.models.model import Model
from leaflens.web.api.routes import api_routes
from leaflens.web.failures import handle_failures
from leaflens.web.guards import Guards
from leaflens.web.pages.assets import Assets
from leaflens.web.pages.routes import page_routes
from leaflens.web.site import Site
from leaflens.web.storage.store import open_store


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    # Closing folds SQLite's journal into the database, so a copy of that one file is complete.
    app.state.site.store.engine.dispose()


def create_app(data_dir: Path, models: Sequence[Model]) -> FastAPI:
    """The first model is the default."""
    app = FastAPI(
        title="Leaflens",
        summary="Tell from a leaf photo which disease a crop has, or which cultivar it is.",
        version=version("leaflens"),
        lifespan=_lifespan,
        # FastAPI's two documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # Otherwise environment variables could start an OpenTelemetry export.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        form_limits={"max_files": 50, "max_fields": 20},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.site = Site(open_store(data_dir), models)
    app.include_router(api_routes)
    app.include_router(page_routes)
    app.mount("/static", Assets())
    app.add_middleware(Guards)
    app.add_middleware(GZipMiddleware, compresslevel=5)
    handle_failures(app)
    return app
