"""Cuts a stream of messages into batches, and examines them in several processes."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import nullcontext

from joblib.externals.loky import ProcessPoolExecutor

from camo_datasets.data.workers import end_with_parent
from camo_datasets.restore import Restorer
from camo_datasets.scanning.examining import Message, PartialSummary, examine

Batch = list[Message]

_BATCH_ROWS = 1_000
_BATCH_CHARACTERS = 500_000
_QUEUED_BATCHES = 3  # Each other process may have this many yet to finish.
_HELD_BATCHES = 12  # For each other process, this many may wait for an earlier one.


def in_batches(messages: Iterable[Message]) -> Iterator[Batch]:
    batch = Batch()
    characters = 0
    for message in messages:
        batch.append(message)
        characters += len(message.text)
        if len(batch) == _BATCH_ROWS or characters > _BATCH_CHARACTERS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


def examine_all(
    batches: Iterable[Batch], restorer: Restorer, min_suspicion: float, processes: int
) -> Generator[tuple[Batch, PartialSummary], None, None]:
    """Yields the results in order. This process takes a batch when the others have enough. Little is read ahead."""
    most_queued = _QUEUED_BATCHES * (processes - 1)
    most_held = _HELD_BATCHES * (processes - 1)
    pool = None
    if processes > 1:
        pool = ProcessPoolExecutor(processes - 1, initializer=end_with_parent, initargs=(os.getpid(),))
    with pool or nullcontext():
        started: deque[tuple[Batch, Future[PartialSummary]]] = deque()
        for batch in batches:
            if pool and sum(not future.done() for _, future in started) < most_queued:
                future = pool.submit(examine, batch, restorer, min_suspicion)
            else:
                future = Future[PartialSummary]()
                future.set_result(examine(batch, restorer, min_suspicion))
            started.append((batch, future))
            while started and (started[0][1].done() or len(started) > most_held):
                first, future = started.popleft()
                yield first, future.result()
        yield from ((batch, future.result()) for batch, future in started)
