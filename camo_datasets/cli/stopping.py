"""Lets a command that has workers and unfinished files clean up when it is told to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Terminated(KeyboardInterrupt):
    """The process got SIGTERM, as from `kill`, `timeout` or a job scheduler."""


def _raise_terminated(number: int, frame: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A second one ends the process at once.
    raise Terminated


@contextmanager
def cleaning_up_on_sigterm() -> Iterator[None]:
    """Within this block, SIGTERM unwinds the stack as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():  # Only that one may handle signals.
        yield
        return
    earlier = signal.signal(signal.SIGTERM, _raise_terminated)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)
