"""Printing that never decides a command's exit code."""

import logging
import os
import sys
from typing import TextIO

from camo_datasets.errors import printable


def discard_output(stream: TextIO) -> None:
    """Silences a pipe whose reader has gone, as in `camo text | head`, or Python would fail again on closing it."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(text: str, stream: TextIO | None = None) -> None:
    """Prints a result, with any control characters spelt out."""
    stream = stream or sys.stdout
    if stream is None:  # The stream was closed before the command started.
        return
    encoding = stream.encoding or "utf-8"  # On Windows, a pipe's encoding may lack some of the characters.
    encodable = printable(text).encode(encoding, "backslashreplace").decode(encoding)
    try:
        print(encodable, file=stream, flush=True)
    except BrokenPipeError:
        discard_output(stream)


def tell(text: str) -> None:
    """Prints a message, apart from the results."""
    show(text, sys.stderr)


class Messages(logging.Handler):
    """Prints what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage())
