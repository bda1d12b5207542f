"""What the routes share: the warm store, the jobs and the uploads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from ripplecast.api import Store
from ripplecast.errors import InputError, TooLittleData
from ripplecast.web import work
from ripplecast.web.faults import Refusal, reply
from ripplecast.web.jobs import Job, Jobs
from ripplecast.web.uploads import Uploads
from ripplecast.web.warm import Pinned, Untrained, Warm


class Service:
    def __init__(self, location: str, scratch: Path) -> None:
        self.scratch = scratch
        self.warm, self.jobs, self.uploads = Warm(location), Jobs(location), Uploads(scratch)
        self.warm.importing = lambda: any(job.kind == "import" and job.state == "running" for job in self.jobs.all())
        self._first_trainings: dict[tuple[str, str], Job] = {}

    async def answer(self, ask: Callable[[Store], Any], given: Mapping[str, Any], *, patient: bool) -> Response:
        """A model that is lacking is trained by a job. A patient client waits for it; another is sent the job."""
        while True:
            store = await run_in_threadpool(self.warm.current)
            try:
                return await run_in_threadpool(lambda: reply(ask(store)))  # noqa: B023
            except InputError as error:
                refusal = Refusal.of(error, given)
                raise Refusal(refusal.status, self.uploads.with_clients_names(refusal.message), refusal.field) from None
            except Untrained as lacking:
                job = self._training(lacking)
                if not (patient or job.outcome):
                    return accepted(job)
                await job.wait()
                self._settle(store, lacking, job)

    def _training(self, lacking: Untrained) -> Job:
        if lacking.key not in self._first_trainings:
            job = Job(kind="train", asked={"question": lacking.question, "model": lacking.model, "needed": True})
            train = partial(work.train_first, question=lacking.question, model=lacking.model, task=lacking.task)
            self._first_trainings[lacking.key] = self.jobs.start(job, train, lane="questions")
        return self._first_trainings[lacking.key]

    def _settle(self, store: Pinned, lacking: Untrained, job: Job) -> None:
        """Remember what would only happen again on this data, so that it is not tried for every request."""
        self._first_trainings.pop(lacking.key, None)
        refusal = job.outcome.refusal if job.outcome else None
        if refusal is None:
            store.unsavable.add(lacking.key)  # if its file is still absent, the store is read-only
        elif job.state == "failed" and refusal.status < 500:
            store.untrainable[lacking.key] = (TooLittleData if refusal.status == 409 else InputError)(refusal.message)
        else:
            raise refusal


def accepted(job: Job) -> Response:
    return reply(job, 202, {"Location": f"/api/jobs/{job.id}"})


class Asker:
    """One request's way to the store, with the wishes of its `Prefer` header."""

    def __init__(self, service: Service, preferences: str) -> None:
        self.service, self._preferences = service, preferences

    async def __call__(self, ask: Callable[[Store], Any], given: Any = ()) -> Response:
        try:
            return await self.service.answer(ask, dict(given), patient="respond-async" not in self._preferences)
        except Refusal as refusal:
            if refusal.status != 409 or "lacks-as-answers" not in self._preferences:
                raise
            return reply({"lacks": refusal.message})  # thin data is no fault, yet a browser logs every 4xx as one


async def _service(request: Request) -> Service:
    return request.app.state.service


async def _asker(request: Request) -> Asker:
    return Asker(request.app.state.service, request.headers.get("prefer", ""))


Served = Annotated[Service, Depends(_service)]
Ask = Annotated[Asker, Depends(_asker)]
