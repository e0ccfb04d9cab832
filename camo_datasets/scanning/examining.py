"""Looks through a batch of messages for disguised words. It needs nothing of the other batches."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex
from xxhash import xxh3_64_intdigest

from camo_datasets.engine.edits import Edit, Rewrite
from camo_datasets.engine.languages import get_language
from camo_datasets.engine.protect import link_spans, outside_spans
from camo_datasets.guard import Guard
from camo_datasets.guard.decision import Action
from camo_datasets.restore import Restorer
from camo_datasets.restore.characters import EDGE_PADDING

DEFAULT_SUSPICION = 0.56  # It marks 1% of the ordinary texts that the restorer is measured on.
UNREADABLE = ""  # This stands in for the word of a spelling that can't be read.

# A longer spelling could be a whole message, which the summary must not hold.
_MOST_WORDS = 2
_LONGEST_SPELLING = 60
_QUOTED_CHARACTERS = 40  # This much is quoted on each side of a spelling.
_FILLER_SHARE = 3e-4  # A slip in a word that makes up this share of ordinary text, as in "hav", hides nothing.
# This is a digit or a symbol between a word's letters, or another script's letters among Latin ones.
_ODD_JOINT = (
    r"\p{L}[0-9@$*!|€£¥†^~]+\p{L}|[a-zA-Z][\p{L}\p{So}--\p{Latin}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]+[a-zA-Z]"
)
_has_odd_joint = regex.compile(f"(?V1){_ODD_JOINT}").search
_TOKENS = regex.compile(r"(?<![^\s\"'(“‘])[^\s\"'()“”‘’.,:;?#@/=<>&_-][^\s\"'()“”‘’.,:;?/=<>&_]*").finditer
_JOINTS = regex.compile(r"[-/,.…]+").split
# Two words may run together with no disguise meant, as in "great!Thanks".
_RUN_ON = regex.compile(r"\p{L}{2,}+[!|\p{Extended_Pictographic}]++\p{Lu}\p{L}*").fullmatch


class Message(NamedTuple):
    """One message of the traffic.

    Attributes:
        text: What was written.
        minute: The minutes since 1970, if its time is known.
        columns: The user's own columns, such as its id.
        sender: Who sent it, if that is known.
        seconds: Its exact time, by which a sender's messages are put in order.
    """

    text: str
    minute: int | None = None
    columns: Sequence[str | None] = ()
    sender: str | None = None
    seconds: float | None = None


class Row(NamedTuple):
    """A message that is worth a look. It has the guard's score and action only if it got past the model."""

    message: Message
    suspicion: float
    reading: Rewrite
    score: float | None = None
    action: Action = "allow"


class Quote(NamedTuple):
    """A spelling with the text around it."""

    before: str
    spelling: str
    after: str


class Sighting(NamedTuple):
    word: str
    spelling: str
    trick: str
    message: int  # The copies of a message share this hash.
    minute: int | None
    action: Action  # This is "allow" unless the message got past the model and the guard would stop it.


@dataclass
class PartialSummary:
    """What one batch held. However the messages are batched, `merge` gives the same summary.

    Attributes:
        messages: How many messages there were in each minute.
        suspicious: How many of them look disguised.
        unanswered: How many the model gave no answer for.
        retries: How many respell a message that was stopped.
        rows: The messages that are worth a look, by their place in the batch.
        sightings: The spellings that were found.
        disguised: The hash and the minute of each message that has a sighting, by its place in the batch.
        quotes: An example for each word.
    """

    messages: Counter[int | None] = field(default_factory=Counter)
    suspicious: int = 0
    unanswered: int = 0
    retries: int = 0
    rows: dict[int, Row] = field(default_factory=dict)
    sightings: list[Sighting] = field(default_factory=list)
    disguised: dict[int, tuple[int, int | None]] = field(default_factory=dict)
    quotes: dict[str, Quote] = field(default_factory=dict)

    def add_row(self, place: int, row: Row, edits: Iterable[Edit], restorer: Restorer) -> None:
        """Counts the spellings that these edits undo, and the message as one copy of a disguised text."""
        if found := self.add_spellings(row.message, edits, restorer, row.action):
            self.disguised[place] = (found[0].message, found[0].minute)

    def add_spellings(
        self, message: Message, edits: Iterable[Edit], restorer: Restorer, action: Action
    ) -> list[Sighting]:
        """Counts the spellings that these edits undo, and returns them."""
        text = message.text
        key = xxh3_64_intdigest(" ".join(text.casefold().split()).encode()) >> 1  # SQLite's integers are signed.
        found: dict[Sighting, None] = {}
        for edit in edits:
            if pair := _word_and_spelling(text, edit, restorer):
                word, spelling = pair
                found[Sighting(word, spelling, edit.technique, key, message.minute, action)] = None
                if word not in self.quotes:
                    self.quotes[word] = _quote(text, edit)
        self.sightings += found
        return list(found)


def _quote(text: str, edit: Edit) -> Quote:
    start = edit.start - _QUOTED_CHARACTERS
    end = edit.end + _QUOTED_CHARACTERS
    before = text[: edit.start] if start <= 0 else f"…{text[start : edit.start]}"
    after = text[edit.end :] if end >= len(text) else f"{text[edit.end : end]}…"
    return Quote(before, text[edit.start : edit.end][:_LONGEST_SPELLING], after)


def _odd_tokens(text: str, restorer: Restorer) -> list[Edit]:
    """Returns the tokens that look disguised whatever they may mean, each as an edit that leaves it unread."""
    if not _has_odd_joint(text):
        return []
    odd = []
    for found in _TOKENS(text):
        token = found[0].rstrip("!*~")
        if _has_odd_joint(token) and not restorer.frequency(token) and not _RUN_ON(token):
            odd.append(Edit(found.start(), found.start() + len(token), UNREADABLE, "unknown"))
    return outside_spans(odd, link_spans(text), len(text)) if odd else []


def _differing_part(word: str, spelling: str) -> tuple[str, str]:
    """Returns the part of a compound such as "fake-a$$" that is disguised."""
    meant = _JOINTS(word)
    written = _JOINTS(spelling)
    if len(meant) != len(written):
        return word, spelling
    differing = [pair for pair in zip(meant, written, strict=True) if pair[0] != pair[1]]
    return differing[0] if len(differing) == 1 else (word, spelling)


def _word_and_spelling(text: str, edit: Edit, restorer: Restorer) -> tuple[str, str] | None:
    """Returns None if the edit undoes no disguise."""
    written = EDGE_PADDING.sub("", text[edit.start : edit.end].strip().lower())
    word, spelling = _differing_part(" ".join(edit.replacement.lower().split()), written)
    is_slip = edit.technique == "spelling" and restorer.frequency(word) > _FILLER_SHARE
    is_watched = word in get_language(restorer.lang).insults or word in restorer.prefer
    if word == spelling or (is_slip and not is_watched):
        return None
    if len(word.split()) > _MOST_WORDS or len(spelling) > _LONGEST_SPELLING:
        return UNREADABLE, ""  # Only its trick is counted.
    is_known = all(map(restorer.frequency, word.split()))
    return word if is_known else UNREADABLE, spelling


def examine(
    messages: Sequence[Message], restorer: Restorer | None = None, min_suspicion: float = DEFAULT_SUSPICION
) -> PartialSummary:
    """Finds the suspicious messages of a batch, and the spellings in them.

    Args:
        messages: The batch.
        restorer: Reads them. The default is for English.
        min_suspicion: A message is suspicious from this up.
    """
    restorer = restorer or Restorer()
    part = PartialSummary(Counter(one.minute for one in messages))
    for place, suspicion in enumerate(restorer.suspicion([one.text for one in messages])):
        text = messages[place].text
        is_suspicious = suspicion >= min_suspicion
        odd = _odd_tokens(text, restorer)
        if odd or is_suspicious:
            row = Row(messages[place], suspicion, restorer(text))
            edited = {at for edit in row.reading.edits for at in range(edit.start, edit.end)}
            edits = [edit for edit in row.reading.edits if is_suspicious or edit.technique != "spelling"]
            edits += [token for token in odd if edited.isdisjoint(range(token.start, token.end))]
            part.add_row(place, row, edits, restorer)
            if is_suspicious:
                part.rows[place] = row
                part.suspicious += 1
    return part


def add_evasions(part: PartialSummary, messages: Sequence[Message], guard: Guard) -> None:
    """Adds the messages that the guard flags and its model passes, whatever their suspicion."""
    for place, decision in guard.evasions([one.text for one in messages]).items():
        if decision is None:
            part.unanswered += 1
            continue
        text = messages[place].text
        restorer = guard.restorer
        reading = Rewrite(decision.reading, decision.edits)
        row = Row(messages[place], restorer.suspicion([text])[0], reading, decision.score, decision.action)
        part.rows[place] = row
        part.add_row(place, row, decision.edits, restorer)
