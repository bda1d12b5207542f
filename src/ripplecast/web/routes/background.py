"""Uploads, and the work that runs as jobs: imports, training, backtests and reports."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse
from starlette.requests import ClientDisconnect

from ripplecast.errors import InputError
from ripplecast.importers import ReadOptions
from ripplecast.learning.catalogue import find_entry, find_question
from ripplecast.web import bodies, work
from ripplecast.web.faults import Refusal, reply
from ripplecast.web.jobs import Job
from ripplecast.web.service import Ask, Served, Service, accepted

router = APIRouter(tags=["Imports, models and reports"])
_STARTS: dict[str, Any] = {"status_code": 202, "response_model": Job}
_BYTES = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}}
_LONGEST_WAIT = 60


@router.post("/uploads", status_code=201, openapi_extra=_BYTES)
async def upload(
    service: Served,
    request: Request,
    name: Annotated[bodies.Id, Query(description="The file's name, with any folders, such as crawl/posts.csv.")],
    upload: Annotated[bodies.Name | None, Query(description="An earlier upload to add this file to.")] = None,
) -> Response:
    """Send a file to import, or a picture, as the request's body. The reply's `upload` stands for it afterwards."""
    try:
        held = await service.uploads.add(upload, name, request.stream())
    except ClientDisconnect:
        raise Refusal(400, "The upload was cut off.", "body") from None
    return reply({"upload": held.id, "files": len(held.files), "bytes": held.size}, 201)


@router.post("/import", **_STARTS)
async def import_(service: Served, body: bodies.Import) -> Response:
    """Read an upload's files into the store. The job's result is an account with a row for each file."""
    options = body.given("upload", "dry_run")
    try:
        await run_in_threadpool(ReadOptions.parse, options)
    except InputError as error:
        raise Refusal.of(error, options) from None
    held = service.uploads.find(body.upload, "upload")

    def afterwards() -> None:
        held.remove()
        service.warm.renew()

    job = Job(kind="import", asked={**body.given("upload"), "files": len(held.files)})
    service.jobs.start(
        job, partial(work.import_upload, upload=held, options=body.given("upload")), "import", afterwards
    )
    service.uploads.release(held)
    return accepted(job)


@router.get("/models")
async def models(ask: Ask, question: bodies.QuestionName | None = None) -> Response:
    """The models on offer, whether each can run on this install, and whether the store has it trained."""
    return await ask(lambda store: store.models(question))


@router.post("/train", **_STARTS)
async def train(service: Served, body: bodies.Train) -> Response:
    """Fit a model on the whole store and keep it there. It answers as soon as the job is done."""
    options = await run_in_threadpool(_vetted, body, [body.model], "model")
    fit = partial(work.train, question=body.question, model=body.model, seed=body.seed, options=options)
    return accepted(service.jobs.start(Job(kind="train", asked=body.given()), fit, "models"))


@router.post("/evaluate", **_STARTS)
async def evaluate(service: Served, body: bodies.Evaluate) -> Response:
    """Backtest models beside the naive floor. The job's result has the `table` and the `curves`."""
    options = await run_in_threadpool(_vetted, body, body.models, "models")
    options |= {"protocol": body.protocol, "ablate": body.ablate, "seeds": body.seeds}
    compare = partial(work.evaluate, question=body.question, models=body.models, options=options)
    return accepted(service.jobs.start(Job(kind="evaluate", asked=body.given()), compare, "models"))


@router.post("/report", **_STARTS)
async def report(service: Served, body: bodies.Report) -> Response:
    """Write the offline report. When the job is done, fetch it from /api/jobs/{id}/report."""
    job = Job(kind="report", asked=body.given())
    write = partial(work.report, output=_report_file(service, job), options=body.given())
    return accepted(service.jobs.start(job, write, "models"))


@router.get("/jobs", response_model=list[Job])
async def jobs(service: Served) -> Response:
    """The latest jobs, newest first."""
    return reply(service.jobs.all())


@router.get("/jobs/{id}", response_model=Job)
async def job(
    service: Served,
    id: str,
    wait: Annotated[float, Query(ge=0, le=_LONGEST_WAIT, description="Seconds to wait for it to end.")] = 0,
) -> Response:
    """A job's state and the steps under way; then its result or its error."""
    found = service.jobs.find(id)
    await found.wait(wait)
    return reply(found)


@router.delete("/jobs/{id}", response_model=Job)
async def cancel(service: Served, id: str) -> Response:
    """Stop a job. The store stays whole, and importing the same files again finishes a stopped import."""
    found = service.jobs.find(id)
    await run_in_threadpool(service.jobs.cancel, found)
    await found.wait(_LONGEST_WAIT)
    return reply(found)


@router.get("/jobs/{id}/report", response_class=FileResponse)
async def written_report(service: Served, id: str) -> Response:
    """The HTML file that a report's job wrote."""
    found = service.jobs.find(id)
    if (found.kind, found.state) != ("report", "done"):
        raise Refusal(404, "This job has written no report.", "id")
    return FileResponse(_report_file(service, found), filename="ripplecast-report.html")


def _report_file(service: Service, job: Job) -> Path:
    return service.scratch / f"{job.id}.html"


def _vetted(body: bodies.Learning, names: Sequence[str], field: str) -> dict[str, Any]:
    """The task's and the models' options. A setting that takes free text could name a file, so it is refused."""
    task = {name: value for name, value in body.given().items() if name in bodies.Forecast.model_fields}
    try:
        find_question(body.question).Task.parse(task)
        entries = [find_entry(body.question, name) for name in names if (field, name) != ("models", "all")]
        if body.options and "all" in names:
            raise Refusal(422, "With `options`, name the models in place of `all`.", "models")
        configs = [entry.load().config_class() for entry in entries] if body.options else []
    except InputError as error:
        raise Refusal.of(error, {field: None, **task}) from None
    for name in body.options:
        owners = [config for config in configs if name in config.model_fields]
        if not owners or any(_takes_text(config.model_json_schema()["properties"][name]) for config in owners):
            raise Refusal(422, f"`{name}` is not a setting of this model that a request may change.", f"options.{name}")
    try:
        for config in configs:
            config.parse({name: value for name, value in body.options.items() if name in config.model_fields})
    except InputError as error:
        raise Refusal(422, str(error), "options") from None
    return task | body.options


def _takes_text(schema: dict[str, Any]) -> bool:
    free = schema.get("type") == "string" and not schema.keys() & {"enum", "const"}
    return free or any(map(_takes_text, schema.get("anyOf", [])))
