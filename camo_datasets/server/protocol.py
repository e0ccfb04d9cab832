"""What the front process and a worker send each other. Their socket is private, so it can carry pickles."""

import asyncio
import pickle
import struct
from collections.abc import Sequence
from typing import Any, BinaryIO, Literal, NamedTuple

Route = Literal["guard", "moderation", "restore", "suspicion"]
Results = list[dict[str, Any]]  # There is one result for each text, as the route gives them.

_LENGTH = struct.Struct("!Q")


class Question(NamedTuple):
    """One request's texts, each with its sender's recently stopped messages."""

    texts: Sequence[str]
    previous: Sequence[Sequence[str]]


class Task(NamedTuple):
    """Some requests to one route, which share the model's batches."""

    number: int
    route: Route
    questions: Sequence[Question]


class Cancel(NamedTuple):
    """Nobody is waiting for this task any longer."""

    number: int


class Failure(NamedTuple):
    """A request has failed. This has only the exception's type, since the message may quote a text."""

    error: str


class Answer(NamedTuple):
    """An outcome for each of a task's questions, or none if the task was cancelled."""

    number: int
    outcomes: Sequence[Results | Failure]


def pack(message: object) -> bytes:
    contents = pickle.dumps(message)
    return _LENGTH.pack(len(contents)) + contents


def receive(file: BinaryIO) -> Any:
    """Reads the next message. This raises EOFError if the other process has gone."""

    def read(size: int) -> bytes:
        if len(contents := file.read(size)) < size:
            raise EOFError
        return contents

    (length,) = _LENGTH.unpack(read(_LENGTH.size))
    return pickle.loads(read(length))


async def receive_async(reader: asyncio.StreamReader) -> Any:
    """Does what `receive` does, in the event loop."""
    (length,) = _LENGTH.unpack(await reader.readexactly(_LENGTH.size))
    return pickle.loads(await reader.readexactly(length))
