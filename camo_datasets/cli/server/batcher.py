"""Gathers concurrent requests into batches for one worker thread, and turns away those that would wait too long."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

Work = Callable[[list[str]], Sequence[Any]]  # One result for each text.

MOST_WAITING_TEXTS, MOST_WAITING_CHARACTERS = 2_048, 500_000
_TEXTS_A_BATCH = 128


class OverloadedError(Exception):
    """Too much is waiting already."""


class _Job(NamedTuple):
    work: Work
    texts: list[str]
    results: asyncio.Future[Sequence[Any]]


class Batcher:
    """No request waits for a batch to fill: a batch is whatever arrived while the last one ran."""

    def __init__(self) -> None:
        self._jobs: deque[_Job] = deque()
        self._texts = self._characters = 0  # Waiting, or being worked on.
        self._thread = ThreadPoolExecutor(1)
        self._draining: asyncio.Task[None] | None = None

    async def run(self, work: Work, texts: list[str]) -> Sequence[Any]:
        characters = sum(map(len, texts))
        if self._texts + len(texts) > MOST_WAITING_TEXTS or self._characters + characters > MOST_WAITING_CHARACTERS:
            raise OverloadedError
        self._jobs.append(job := _Job(work, texts, asyncio.get_running_loop().create_future()))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        self._texts, self._characters = self._texts + len(texts), self._characters + characters
        try:
            return await asyncio.shield(job.results)
        finally:
            self._texts, self._characters = self._texts - len(texts), self._characters - characters

    async def _drain(self) -> None:
        while self._jobs:
            batches: dict[Work, list[_Job]] = {}
            size = 0
            while self._jobs and size < _TEXTS_A_BATCH:
                job = self._jobs.popleft()
                batches.setdefault(job.work, []).append(job)
                size += len(job.texts)
            for jobs in batches.values():
                await self._finish(jobs)

    async def _finish(self, jobs: list[_Job]) -> None:
        texts = [text for job in jobs for text in job.texts]
        try:
            results = iter(await asyncio.get_running_loop().run_in_executor(self._thread, jobs[0].work, texts))
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].results.set_exception(error)
            else:  # One client's text mustn't fail the others'.
                await self._finish(jobs[: len(jobs) // 2])
                await self._finish(jobs[len(jobs) // 2 :])
        else:
            for job in jobs:
                job.results.set_result([next(results) for _ in job.texts])
