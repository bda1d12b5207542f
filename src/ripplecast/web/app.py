"""The FastAPI application for one store."""

from __future__ import annotations

import mimetypes
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from ripplecast.report import STATIC
from ripplecast.web.faults import REFUSED, Problem, refuse
from ripplecast.web.guard import Guard
from ripplecast.web.routes import background, overview, questions
from ripplecast.web.service import Service
from ripplecast.web.warm import warm_up

PAGES = Path(__file__).with_name("static")
_PROBLEM = {"model": Problem, "description": "The request was refused."}


def create_app(location: str, token: str | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with tempfile.TemporaryDirectory(prefix="ripplecast-", ignore_cleanup_errors=True) as scratch:
            service = app.state.service = Service(location, Path(scratch).resolve())
            threading.Thread(target=warm_up, args=[service.warm.current()], daemon=True).start()
            try:
                yield
            finally:
                service.jobs.close()

    app = FastAPI(
        title="ripplecast",
        version=version("ripplecast"),
        description="Microblog analytics. Tables are lists of objects, with the columns of the Python API.",
        lifespan=lifespan,
        docs_url=None,  # these two pages load their scripts from another site
        redoc_url=None,
        telemetry={"auto_configure": False},
        exception_handlers=dict.fromkeys(REFUSED, refuse),
        generate_unique_id_function=lambda route: route.name.rstrip("_"),
    )
    for routes in (overview, questions, background):
        app.include_router(routes.router, prefix="/api", responses={"4XX": _PROBLEM})

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(PAGES / "index.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows may have it down as plain text, which no browser runs
    app.mount("/views", StaticFiles(directory=STATIC))
    app.mount("/app", StaticFiles(directory=PAGES))
    app.add_middleware(Guard, token=token)
    return app
