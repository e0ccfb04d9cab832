"""A process that decides. One thread does all its work, so a user's model needn't be safe for several."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from queue import SimpleQueue

from camo_datasets.errors import CamoError, needs_full_install
from camo_datasets.guard import Guard
from camo_datasets.guard.judge import Pause
from camo_datasets.server.moderation import as_moderation
from camo_datasets.server.protocol import Answer, Failure, Question, Results, Route, Task, pack, receive
from camo_datasets.server.recipe import Recipe


class _CancelledError(Exception):
    """Ends the work on a task that nobody is waiting for."""


def _results(guard: Guard, route: Route, questions: Sequence[Question], pause: Pause) -> Results:
    texts = [text for question in questions for text in question.texts]
    if route in ("guard", "moderation"):
        previous = [own for question in questions for own in question.previous]
        decisions = guard.batch(texts, previous, pause=pause)
        return [one.to_dict() if route == "guard" else as_moderation(one, guard) for one in decisions]
    results: Results = []
    for text in texts:
        pause()
        if route == "restore":
            rewrite = guard.restorer(text)
            results.append({"text": rewrite.text, "edits": [edit._asdict() for edit in rewrite.edits]})
        else:
            results.append({"suspicion": guard.restorer.suspicion([text])[0]})
    return results


class _Worker:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._tasks = SimpleQueue[Task]()
        self._wanted: set[int] = set()  # The numbers of the tasks that are neither answered nor cancelled.

    def listen(self) -> None:
        """Runs in a thread of its own, so that the process ends with the front one, whatever it is doing."""
        with suppress(EOFError, OSError), self._channel.makefile("rb") as file:
            while True:
                message = receive(file)
                if isinstance(message, Task):
                    self._wanted.add(message.number)
                    self._tasks.put(message)
                else:
                    self._wanted.discard(message.number)
        os._exit(0)

    def send(self, message: object) -> None:
        with suppress(OSError):  # The front process has gone, and `listen` is about to end this one.
            self._channel.sendall(pack(message))

    def do_next_task(self, guard: Guard) -> None:
        task = self._tasks.get()
        try:
            outcomes = self._outcomes(guard, task, task.questions)
        except _CancelledError:
            outcomes = []
        self._wanted.discard(task.number)
        self.send(Answer(task.number, outcomes))

    def _pause(self, guard: Guard, task: Task) -> None:
        """A busy worker is sent only a much smaller task, which goes first."""
        if not self._tasks.empty():
            self.do_next_task(guard)
        if task.number not in self._wanted:
            raise _CancelledError

    def _outcomes(self, guard: Guard, task: Task, questions: Sequence[Question]) -> list[Results | Failure]:
        try:
            results = iter(_results(guard, task.route, questions, partial(self._pause, guard, task)))
        except _CancelledError:
            raise
        except Exception as error:
            if len(questions) == 1:
                return [Failure(type(error.__cause__ or error).__name__)]
        else:
            return [list(islice(results, len(question.texts))) for question in questions]
        # One client's text mustn't fail the others'.
        half = len(questions) // 2
        return self._outcomes(guard, task, questions[:half]) + self._outcomes(guard, task, questions[half:])


def _set_environment(workers: int) -> None:
    """The models' libraries read these when they are first imported."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for name in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS"):
        os.environ.setdefault(name, str(max(1, cores // workers)))
    # oneDNN keeps something for each shape of batch, which fragments the heap, so that a worker would keep growing.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "0")


def work(channel: socket.socket, recipe: Recipe, log_handler: type[logging.Handler], is_quiet: bool) -> None:
    """Loads the guard, sends its calibration or the error, and then answers tasks until the front process goes.

    Args:
        channel: Its socket to the front process.
        recipe: What to load.
        log_handler: The class that prints what the worker logs.
        is_quiet: Leave out the warnings about the guard, since another worker gives them.
    """
    # A terminal or a service manager signals every process, but the front one has requests to finish first.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    _set_environment(recipe.workers)
    worker = _Worker(channel)
    threading.Thread(target=worker.listen, daemon=True).start()
    logger = logging.getLogger("camo_datasets")
    logger.addHandler(log_handler())
    logger.setLevel(logging.CRITICAL if is_quiet else logging.INFO)
    try:
        with needs_full_install():
            guard = recipe.load()
    except (CamoError, OSError) as error:
        worker.send(CamoError(str(error)))
        return
    logger.setLevel(logging.CRITICAL)  # From here on a message could quote a text, as a service's refusal may.
    worker.send(guard.calibration)
    while True:
        worker.do_next_task(guard)
