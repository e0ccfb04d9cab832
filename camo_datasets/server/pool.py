"""Shares the requests among the workers, so that none holds up the others.

Short requests that arrive while the workers are busy go together as one batch. Long ones never have all the workers,
and a long one gives way, between stretches of its work, to another of at most half its size.
"""

import asyncio
import logging
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from camo_datasets.server.protocol import (
    Answer,
    Cancel,
    Failure,
    Question,
    Results,
    Route,
    Task,
    pack,
    receive_async,
)

logger = logging.getLogger(__name__)

MOST_WAITING_TEXTS = 2_048
MOST_WAITING_CHARACTERS = 500_000

# These are sizes of work, in characters of text.
_LARGEST_SHORT_JOB = 1_000
_LARGEST_BATCH = 5_000
_SIZE_OF_A_TEXT = 20  # Each text costs this much beside its characters.
_SIZE_OF_A_PREVIOUS_CHARACTER = 0.25  # Most earlier messages are only compared with the text.

_SECONDS_TO_STOP = 60  # A worker that is still on a task this long after it was cancelled is taken to be stuck.


class OverloadedError(Exception):
    """Too much is waiting already."""


class Process(NamedTuple):
    """A worker's process, and the socket to it."""

    handle: BaseProcess
    channel: socket.socket

    def end(self) -> None:
        self.handle.kill()


@dataclass(eq=False)
class _Job:
    """One request."""

    route: Route
    question: Question
    size: float
    outcome: asyncio.Future[Results | Failure]
    batch: "_Batch | None" = None

    @property
    def is_long(self) -> bool:
        return self.size > _LARGEST_SHORT_JOB


@dataclass(eq=False)
class _Batch:
    """One long job or some short ones, which a worker has been sent."""

    number: int
    jobs: list[_Job]
    worker: "_Worker"
    alarm: asyncio.TimerHandle | None = None  # This is set once the batch is cancelled.


@dataclass(eq=False)
class _Worker:
    process: Process
    writer: asyncio.StreamWriter
    batches: dict[int, _Batch] = field(default_factory=dict)  # It is working on the last of these.

    @property
    def has_long_job(self) -> bool:
        return any(batch.jobs[0].is_long for batch in self.batches.values())

    def gives_way_to(self, job: _Job) -> bool:
        current = next(reversed(self.batches.values())).jobs[0]
        return current.is_long and 2 * job.size <= current.size


def _size(question: Question) -> float:
    previous = sum(len(text) + _SIZE_OF_A_TEXT for own in question.previous for text in own)
    return sum(len(text) + _SIZE_OF_A_TEXT for text in question.texts) + _SIZE_OF_A_PREVIOUS_CHARACTER * previous


class Pool:
    """Shares out the requests, in the event loop. No request waits for a batch to fill.

    Attributes:
        texts: How many are waiting, or being worked on.
    """

    def __init__(self) -> None:
        self.texts = 0
        self._characters = 0
        self._waiting: list[_Job] = []  # The oldest comes first.
        self._workers: list[_Worker] = []  # Only these are given new work.
        self._listeners: set[asyncio.Task[None]] = set()
        self._numbers = count()

    @property
    def workers(self) -> int:
        return len(self._workers)

    async def take_over(self, processes: Sequence[Process]) -> None:
        """From now on these get the work. Each earlier worker ends once it has finished what it was given."""
        streams = [await asyncio.open_connection(sock=process.channel) for process in processes]
        earlier = self._workers
        self._workers = []
        for process, (reader, writer) in zip(processes, streams, strict=True):
            worker = _Worker(process, writer)
            self._workers.append(worker)
            listener = asyncio.create_task(self._listen(worker, reader))
            self._listeners.add(listener)  # The event loop keeps only a weak reference.
            listener.add_done_callback(self._listeners.discard)
        for worker in earlier:
            self._end_if_retired(worker)
        self._dispatch()

    def submit(self, route: Route, question: Question) -> asyncio.Future[Results | Failure]:
        """Returns the outcome of a request. Cancelling that ends the work on it."""
        texts = len(question.texts)
        characters = sum(map(len, question.texts))
        if self.texts + texts > MOST_WAITING_TEXTS or self._characters + characters > MOST_WAITING_CHARACTERS:
            raise OverloadedError
        job = _Job(route, question, _size(question), asyncio.get_running_loop().create_future())
        self.texts += texts
        self._characters += characters

        def release(_: object) -> None:
            self.texts -= texts
            self._characters -= characters
            if job.outcome.cancelled():
                self._abandon(job)

        job.outcome.add_done_callback(release)
        self._waiting.append(job)
        self._dispatch()
        return job.outcome

    def _abandon(self, job: _Job) -> None:
        batch = job.batch
        if batch is None:
            self._waiting.remove(job)
            return
        is_running = batch.number in batch.worker.batches and not batch.alarm
        if is_running and all(one.outcome.done() for one in batch.jobs):
            batch.worker.writer.write(pack(Cancel(batch.number)))
            batch.alarm = asyncio.get_running_loop().call_later(_SECONDS_TO_STOP, batch.worker.process.end)

    def _worker_for(self, job: _Job) -> _Worker | None:
        idle = [worker for worker in self._workers if not worker.batches]
        on_long_jobs = [worker for worker in self._workers if worker.has_long_job]
        is_alone = len(self._workers) == 1
        leaves_one_for_short_jobs = len(on_long_jobs) + 1 < len(self._workers)
        if idle and (is_alone or not job.is_long or leaves_one_for_short_jobs):
            return idle[0]
        if job.is_long or is_alone:
            return next((worker for worker in on_long_jobs if worker.gives_way_to(job)), None)
        return None

    def _dispatch(self) -> None:
        while any(not worker.batches or worker.has_long_job for worker in self._workers):
            for job in self._waiting:
                if worker := self._worker_for(job):
                    self._send([job] if job.is_long else self._short_jobs(job.route), worker)
                    break
            else:
                return

    def _short_jobs(self, route: Route) -> list[_Job]:
        jobs: list[_Job] = []
        size = 0.0
        for job in self._waiting:
            if job.route == route and not job.is_long and size + job.size <= _LARGEST_BATCH:
                jobs.append(job)
                size += job.size
        return jobs

    def _send(self, jobs: list[_Job], worker: _Worker) -> None:
        batch = _Batch(next(self._numbers), jobs, worker)
        worker.batches[batch.number] = batch
        for job in jobs:
            job.batch = batch
        self._waiting = [job for job in self._waiting if job.batch is None]
        worker.writer.write(pack(Task(batch.number, jobs[0].route, [job.question for job in jobs])))

    async def _listen(self, worker: _Worker, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    self._finish(worker, await receive_async(reader))
                    self._end_if_retired(worker)
                    self._dispatch()
        finally:
            worker.writer.close()
        if worker in self._workers:
            logger.error("A worker has ended, and will be replaced.")
            self._workers.remove(worker)
        for batch in list(worker.batches.values()):
            self._finish(worker, Answer(batch.number, [Failure("the end of its worker")] * len(batch.jobs)))
        self._dispatch()

    def _finish(self, worker: _Worker, answer: Answer) -> None:
        batch = worker.batches.pop(answer.number)
        if batch.alarm:
            batch.alarm.cancel()
        for job, outcome in zip(batch.jobs, answer.outcomes, strict=False):
            if not job.outcome.done():
                job.outcome.set_result(outcome)

    def _end_if_retired(self, worker: _Worker) -> None:
        if worker not in self._workers and not worker.batches:
            worker.process.end()
