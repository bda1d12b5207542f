"""Long work in the background. Each lane does its jobs in turn, in a worker that lives only while there is work."""

from __future__ import annotations

import asyncio
import queue
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import Future
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel, Field, PrivateAttr

from ripplecast.web.faults import Refusal
from ripplecast.web.worker import Outcome, Step, Work, Worker

Kind = Literal["import", "train", "evaluate", "report"]
MOST_WAITING = 32
MOST_KEPT = 100
_IDLE_SECONDS = 20
_CANCELLED = Outcome(refusal=Refusal(409, "The job was cancelled."))


class Job(BaseModel):
    """`result` is an import's account, a trained model's card, a backtest, or a report's size."""

    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    kind: Kind
    asked: dict[str, Any]
    started_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    state: Literal["waiting", "running", "done", "failed", "cancelled"] = "waiting"
    steps: list[Step] = []
    notes: list[str] = []
    result: Any = None
    error: str | None = None
    _outcome: Future[Outcome] = PrivateAttr(default_factory=Future)

    @property
    def outcome(self) -> Outcome | None:
        return self._outcome.result() if self._outcome.done() else None

    async def wait(self, seconds: float | None = None) -> None:
        """Until it ends, holding no thread meanwhile."""
        await asyncio.wait([asyncio.wrap_future(self._outcome)], timeout=seconds)

    def end(self, outcome: Outcome) -> None:
        self.steps, self.result = [], outcome.result
        self.error = outcome.refusal.message if outcome.refusal else None
        self.state = "cancelled" if outcome is _CANCELLED else "failed" if outcome.refusal else "done"
        self._outcome.set_result(outcome)


class Jobs:
    def __init__(self, location: str) -> None:
        self._location = location
        self._lanes: dict[str, _Lane] = {}
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(self, job: Job, work: Work, lane: str, afterwards: Callable[[], None] = lambda: None) -> Job:
        """`afterwards` runs in the server, however the work ended, before the job is said to have."""
        with self._lock:
            ended = [other.id for other in self._jobs.values() if other.outcome]
            if len(self._jobs) - len(ended) >= MOST_WAITING:
                raise Refusal(429, f"{MOST_WAITING} jobs are waiting already. Try again when some have ended.")
            for old in ended[:-MOST_KEPT]:
                del self._jobs[old]
            if lane not in self._lanes:
                self._lanes[lane] = _Lane(self._location)
            self._jobs[job.id] = job
            self._lanes[lane].waiting.put((job, work, afterwards))
        return job

    def all(self) -> list[Job]:
        with self._lock:
            return list(reversed(self._jobs.values()))

    def find(self, job_id: str) -> Job:
        if job := self._jobs.get(job_id):
            return job
        raise Refusal(404, "There is no such job. Jobs are forgotten when the server stops.", "id")

    def cancel(self, job: Job) -> None:
        for lane in list(self._lanes.values()):
            lane.cancel(job)

    def close(self) -> None:
        for job in self.all():
            self.cancel(job)
        for lane in self._lanes.values():
            lane.waiting.put(None)


class _Lane:
    def __init__(self, location: str) -> None:
        self.waiting: queue.SimpleQueue[tuple[Job, Work, Callable[[], None]] | None] = queue.SimpleQueue()
        self._location = location
        self._worker: Worker | None = None
        self._running: Job | None = None
        threading.Thread(target=self._serve, daemon=True).start()

    def cancel(self, job: Job) -> None:
        with _changing:
            if job.state == "waiting":
                job.end(_CANCELLED)
            elif job is self._running:
                self._running = None
                self._dismiss()

    def _serve(self) -> None:
        while True:
            try:
                if (entry := self.waiting.get(timeout=_IDLE_SECONDS if self._worker else None)) is None:
                    return self._dismiss()
            except queue.Empty:
                self._dismiss()  # which gives its memory back
                continue
            job, work, afterwards = entry
            outcome = self._run(job, work)
            afterwards()
            if outcome:
                job.end(outcome)

    def _run(self, job: Job, work: Work) -> Outcome | None:
        """None for a job that was cancelled while it waited."""
        with _changing:
            if job.outcome:
                return None
            worker = self._worker = self._worker if self._worker and self._worker.is_alive else Worker(self._location)
            job.state, self._running = "running", job
        outcome = worker.run(work, partial(setattr, job, "steps"), job.notes.append)
        with _changing:
            cancelled, self._running = self._running is None, None
        return _CANCELLED if cancelled else outcome

    def _dismiss(self) -> None:
        if self._worker:
            self._worker.stop()
            self._worker = None


_changing = threading.Lock()  # held while any job starts, ends or is cancelled
