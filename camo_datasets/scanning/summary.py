"""A scan's counts, and the files that hold them. They have single words from the messages, and no message."""

import csv
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from camo_datasets.checks import check_fields
from camo_datasets.data.reader.spellings import SPELLINGS_FILE, as_spreadsheet_text
from camo_datasets.files import PathLike, atomic_write, stored_json

SUMMARY_FILE = "summary.json"
RETRY = "retry"  # The trick of a spelling that the sender's stopped message explains.

_FORMAT = 2  # It adds the floods, the holds and the retries, and lists no rare spelling.
_NOT_SAVED = ("folder", "senders", "retried")


@dataclass(frozen=True)
class Spelling:
    spelling: str
    messages: int  # Distinct ones, like every count of messages here but the summary's own and a flood's.
    tricks: list[str]


@dataclass(frozen=True)
class Word:
    word: str
    messages: int
    evasions: int  # Of those, the ones that got past the model.
    spellings: list[Spelling]  # The commonest first. Rare ones count in `messages`, and aren't listed.
    held: int = 0  # Of the evasions, those that the guard would hold and not block. Format 1 didn't count them.


@dataclass(frozen=True)
class Sender:
    name: str
    messages: int  # All of theirs, copies included.
    retries: int  # Respellings of a stopped message that got past the model.
    blocked: int  # Messages that got past the model, and that the guard would block.
    held: int  # Likewise, but it would hold them.


@dataclass(frozen=True)
class Flood:
    """One disguised message that was sent many times."""

    copies: int
    spellings: dict[str, str]  # Each with its word, which is empty if it can't be read.


@dataclass(frozen=True)
class Rise:
    """A word that is disguised more often than before, or a spelling that is commoner, beyond chance."""

    word: str  # Empty if the spelling can't be read.
    spellings: list[str]  # Those that rose. Empty if only all of them together did.
    messages: int
    before: int
    expected: float  # The messages at the earlier rate.
    p_value: float  # Already multiplied by the number of tests.
    is_flood: bool = False  # The figures count the copies of its floods.


@dataclass
class Summary:
    """What a scan found."""

    messages: int
    suspicious: int
    evasions: int  # Messages that the model passes and the guard flags. 0 without a model.
    words: list[Word]  # The commonest first.
    unreadable: list[Spelling]
    tricks: dict[str, int]
    most_unlisted: int = 0  # A word or a spelling that the lists lack may be in this many messages.
    rising: list[Rise] | None = None  # The surest first. None if there is nothing to compare with.
    compared: str = ""  # What `rising` compares.
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = field(default=None, compare=False)  # Where the scan was written.
    floods: list[Flood] | None = None  # The largest first. None in format 1, which didn't look for them.
    held: int = 0  # Of the evasions, those that the guard would hold and not block. Format 1 didn't count them.
    retries: int = 0  # Respellings of a stopped message that got past the model. 0 without senders and times.
    # These two may be private, so summary.json doesn't hold them, and they are empty in a summary that was loaded.
    senders: list[Sender] = field(default_factory=list, compare=False)  # Those who evade most.
    retried: list[tuple[str, Spelling]] = field(default_factory=list, compare=False)  # Each retry's, with its word.

    def save(self, folder: Path) -> None:
        """Writes spellings.csv and then summary.json."""
        with atomic_write(folder / SPELLINGS_FILE) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["word", "spelling", "messages", "tricks", "retry"])
            writer.writerows(self._spelling_rows())
        saved = {name: value for name, value in asdict(self).items() if name not in _NOT_SAVED}
        contents = {"format_version": _FORMAT} | saved
        with atomic_write(folder / SUMMARY_FILE) as draft:
            draft.write_text(json.dumps(contents, indent=1) + "\n", "utf-8")

    def _spelling_rows(self) -> Iterator[list[object]]:
        """The retries' spellings come first. One that is listed with its word too has the figures from there."""
        listed = [(word.word, one) for word in self.words for one in word.spellings]
        unreadable = [("", one) for one in self.unreadable]
        rows = {(word, one.spelling): one for word, one in [*self.retried, *listed, *unreadable]}
        for cells, one in rows.items():
            is_retry = "yes" if RETRY in one.tricks else "no"
            yield [*map(as_spreadsheet_text, cells), one.messages, " ".join(one.tricks), is_retry]

    @classmethod
    def load(cls, path: PathLike) -> "Summary":
        """Reads a scan's folder, or its summary file."""
        file = Path(path).expanduser()
        file = file / SUMMARY_FILE if file.is_dir() else file
        with stored_json(file, file, newest=_FORMAT, advice="Give a scan's folder or its summary file") as stored:
            del stored["format_version"]
            words = [Word(**one | {"spellings": _spellings(one["spellings"])}) for one in stored["words"]]
            rising = stored["rising"] and [Rise(**one) for one in stored["rising"]]
            nested = {"words": words, "unreadable": _spellings(stored["unreadable"]), "rising": rising}
            floods = stored.get("floods") and [Flood(**one) for one in stored["floods"]]
            summary = cls(**stored | nested | {"floods": floods}, folder=file.parent)
            spellings = [one for word in words for one in word.spellings]
            for part in (summary, *words, *spellings, *summary.unreadable, *(floods or ())):
                check_fields(part)
        return summary


def _spellings(stored: list[dict[str, Any]]) -> list[Spelling]:
    return [Spelling(**one) for one in stored]
