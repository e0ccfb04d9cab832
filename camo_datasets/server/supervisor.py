"""Starts the workers, and replaces them when the guard's files change or one of them is lost.

New workers load beside the old ones, and take over only once all of them are ready. So a reload drops no request, a bad
guard never serves, and whatever the old one held in memory goes with its processes.
"""

import asyncio
import logging
import multiprocessing
import socket
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from camo_datasets.errors import CamoError
from camo_datasets.guard.calibration import Calibration
from camo_datasets.server.pool import Pool, Process
from camo_datasets.server.protocol import receive
from camo_datasets.server.recipe import Recipe
from camo_datasets.server.worker import work

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_CHECKS = 0.5
# A load may fail for a passing reason, such as an outage, so it is tried again after a wait.
_FIRST_WAIT_SECONDS = 5
_LONGEST_WAIT_SECONDS = 60

Stamp = list[tuple[int, int, int] | None]


def _stamp(files: Sequence[Path]) -> Stamp:
    """Returns a value that changes whenever one of the files is written, replaced or removed."""
    stamp: Stamp = []
    for file in files:
        try:
            status = file.stat()
        except OSError:
            stamp.append(None)
        else:
            stamp.append((status.st_ino, status.st_size, status.st_ctime_ns + status.st_mtime_ns))
    return stamp


def _wait_until_ready(process: Process) -> Calibration:
    try:
        with process.channel.makefile("rb") as file:
            message = receive(file)
    except (EOFError, OSError):
        raise CamoError("A worker crashed or was killed while it was loading the guard.") from None
    if isinstance(message, CamoError):
        raise message
    return message


class Supervisor:
    """Keeps a pool supplied with workers.

    Args:
        recipe: What each worker loads.
        log_handler: The class that prints what a worker logs.

    Attributes:
        pool: It shares the requests among them.
        reloads: How many times new workers have taken over.
        is_stale: Whether the last reload failed, so that the guard in use isn't the one on disk.
    """

    def __init__(self, recipe: Recipe, log_handler: type[logging.Handler]) -> None:
        self.pool = Pool()
        self.reloads = 0
        self.is_stale = False
        self._recipe = recipe
        self._log_handler = log_handler
        self._first: list[Process] = []
        self._note_files()
        self._lock = threading.Lock()  # A reload starts its processes from another thread than the one that closes.
        self._running: list[Process] = []
        self._is_closed = False

    def start(self) -> None:
        """Loads the first workers. If the guard is bad, this raises `CamoError`."""
        self._first = self._load()

    async def open(self) -> None:
        """Gives the first workers to the pool, once there is an event loop."""
        await self.pool.take_over(self._first)

    def close(self) -> None:
        """Ends every worker, at once."""
        with self._lock:
            self._is_closed = True
            for process in self._running:
                process.end()

    def _note_files(self) -> None:
        self._files = self._recipe.files()
        self._stamp = _stamp(self._files)

    def _spawn(self, recipe: Recipe, is_quiet: bool) -> Process:
        with self._lock:
            if self._is_closed:
                raise CamoError("The server is stopping.")
            ours, theirs = socket.socketpair()
            with theirs:
                arguments = (theirs, recipe, self._log_handler, is_quiet)
                handle = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
                handle.start()
            self._running.append(Process(handle, ours))
            return self._running[-1]

    def _load(self) -> list[Process]:
        recipe = self._recipe
        processes = [self._spawn(recipe, is_quiet=False)]
        try:
            if recipe.traffic:  # Only the first worker pays for calibrating.
                recipe = replace(recipe, traffic=(), calibration=_wait_until_ready(processes[0]))
            for _ in range(recipe.workers - 1):
                processes.append(self._spawn(recipe, is_quiet=True))
            still_loading = processes[1:] if self._recipe.traffic else processes
            for process in still_loading:
                _wait_until_ready(process)
        except BaseException:
            for process in processes:
                process.end()
                process.channel.close()
            raise
        return processes

    async def watch(self) -> None:
        """Reloads whenever that is due, until it is cancelled."""
        seen = self._stamp
        retry_at = 0.0
        wait = _FIRST_WAIT_SECONDS
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)
            self._running = [one for one in self._running if one.handle.is_alive()]  # Asking reaps the others.
            earlier = seen
            seen = _stamp(self._files)
            if seen != earlier:  # A file may be half written, so it must stay the same from one check to the next.
                continue
            is_wanted = self.is_stale or self.pool.workers < self._recipe.workers
            if seen != self._stamp or (is_wanted and time.monotonic() >= retry_at):
                await self._reload()
                if self.is_stale:
                    retry_at = time.monotonic() + wait
                    wait = min(2 * wait, _LONGEST_WAIT_SECONDS)
                else:
                    retry_at = 0
                    wait = _FIRST_WAIT_SECONDS

    async def _reload(self) -> None:
        self._note_files()
        try:
            processes = await asyncio.to_thread(self._load)
        except (CamoError, OSError) as error:
            self.is_stale = True
            logger.error("The guard wasn't reloaded, so the one in use is kept: %s", error)
        else:
            await self.pool.take_over(processes)
            self.is_stale = False
            self.reloads += 1
            logger.info("Reloaded the guard.")
