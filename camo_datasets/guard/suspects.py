"""What a reader is, and what it finds."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

from camo_datasets.engine.edits import Edit
from camo_datasets.guard.decision import Cause
from camo_datasets.guard.message import Message


class Suspect(NamedTuple):
    """A span of a message that may be hiding a word."""

    cause: Cause  # The reader that found it.
    start: int
    end: int
    clues: Mapping[str, float]  # What the reader noticed. Each has a fitted weight in risk.json.
    word: str | None = None  # The word that it may be hiding, if the reader reads.
    edit: Edit | None = None  # Puts that word in. It may be wider than the span, to remove what is glued to it.


class Reader(Protocol):
    """Readers look at a text in different ways, so that a spelling which fools one is found by another."""

    def suspects(self, message: Message) -> Iterable[Suspect]:
        """Everything that may be a disguise. The guard weighs each, and asks the model about the weighty ones."""


def open_suspects(reader: Reader, message: Message) -> Iterator[Suspect]:
    """A reader's suspects, less those in the user's own phrases, and those that the restorer has settled."""
    for suspect in reader.suspects(message):
        start, end, *_ = suspect.edit or (suspect.start, suspect.end)
        is_settled = message.is_settled(start, end, is_read=suspect.word is not None)
        if not is_settled and not message.is_allowed(suspect.start, suspect.end):
            yield suspect
