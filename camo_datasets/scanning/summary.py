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
RETRY = "retry"  # This is the trick of a spelling that the sender's stopped message explains.

_FORMAT = 2  # It adds the floods, the holds and the retries, and lists no rare spelling.
_NOT_SAVED = ("folder", "senders", "retried")


@dataclass(frozen=True)
class Spelling:
    """One way to write a word. `messages` counts distinct messages, as it does in a `DisguisedWord`."""

    spelling: str
    messages: int
    tricks: list[str]


@dataclass(frozen=True)
class DisguisedWord:
    """A word that was disguised.

    Attributes:
        word: The word as it was read.
        messages: How many distinct messages disguise it.
        evasions: How many of those got past the model.
        spellings: The commonest come first. Rare ones count in `messages`, and aren't listed.
        held: How many of the evasions the guard would hold and not block. Format 1 didn't count them.
    """

    word: str
    messages: int
    evasions: int
    spellings: list[Spelling]
    held: int = 0


@dataclass(frozen=True)
class Sender:
    """Somebody who got messages past the model.

    Attributes:
        name: Their name or id.
        messages: How many messages they sent, copies included.
        retries: How many of those respelt a stopped message and got past the model.
        blocked: How many got past the model, and would be blocked by the guard.
        held: How many got past the model, and would be held by the guard.
    """

    name: str
    messages: int
    retries: int
    blocked: int
    held: int


@dataclass(frozen=True)
class Flood:
    """One disguised message that was sent many times."""

    copies: int
    spellings: dict[str, str]  # This gives each spelling's word, which is empty if it can't be read.


@dataclass(frozen=True)
class Rise:
    """A word that is disguised more often than before, or a spelling that is commoner, beyond chance.

    Attributes:
        word: It is empty if the spelling can't be read.
        spellings: The spellings that rose. It is empty if only all of them together did.
        messages: How many distinct messages have it now.
        before: How many had it before.
        expected: How many would have it now at the earlier rate.
        p_value: It is already multiplied by the number of tests.
        is_flood: Whether the figures count the copies of its floods instead.
    """

    word: str
    spellings: list[str]
    messages: int
    before: int
    expected: float
    p_value: float
    is_flood: bool = False


@dataclass
class Summary:
    """What a scan found.

    Attributes:
        messages: How many messages were scanned, copies included.
        suspicious: How many of them look disguised.
        evasions: How many the model passes and the guard flags. It is 0 without a model.
        words: The disguised words, with the commonest first.
        unreadable: The spellings that can't be read.
        tricks: How many distinct messages use each trick.
        most_unlisted: A word or a spelling that the lists lack may be in this many messages.
        rising: What is rising, with the surest first. It is None if there is nothing to compare with.
        compared: A sentence that says what `rising` compares.
        notes: What else a reader should know.
        settings: What the scan was run with.
        folder: Where the scan was written.
        floods: The largest come first. It is None in format 1, which didn't look for them.
        held: How many of the evasions the guard would hold and not block. Format 1 didn't count them.
        retries: How many messages respelt a stopped one and got past the model. It is 0 without senders and times.
        senders: Those who evade most.
        retried: Each retry's word and spelling.

    The last two may be private, so summary.json doesn't hold them, and they are empty in a summary that was loaded.
    """

    messages: int
    suspicious: int
    evasions: int
    words: list[DisguisedWord]
    unreadable: list[Spelling]
    tricks: dict[str, int]
    most_unlisted: int = 0
    rising: list[Rise] | None = None
    compared: str = ""
    notes: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    folder: Path | None = field(default=None, compare=False)
    floods: list[Flood] | None = None
    held: int = 0
    retries: int = 0
    senders: list[Sender] = field(default_factory=list, compare=False)
    retried: list[tuple[str, Spelling]] = field(default_factory=list, compare=False)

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
            words = [DisguisedWord(**one | {"spellings": _spellings(one["spellings"])}) for one in stored["words"]]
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
