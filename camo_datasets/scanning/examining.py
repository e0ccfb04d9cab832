"""Looks through a batch of messages for disguised words. It needs nothing of the other batches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex
from xxhash import xxh3_64_intdigest

from camo_datasets.engine.edits import Edit, Rewrite
from camo_datasets.engine.languages import get_language
from camo_datasets.engine.protect import link_spans, outside_spans
from camo_datasets.guard import Guard
from camo_datasets.restore import Restorer
from camo_datasets.restore.characters import EDGE_PADDING

DEFAULT_SUSPICION = 0.81  # It marks 1% of the ordinary texts that the restorer is measured on.
UNREADABLE = ""  # In place of a spelling's word.

# A longer spelling could be a whole message, which the summary must not hold.
_MOST_WORDS, _LONGEST_SPELLING = 2, 60
_FILLER_WORD = 3e-4  # A share of ordinary text. A slip in a word this common, as in "hav", hides nothing.
# A word with a digit or a symbol between its letters, or with Latin letters among those of another script.
_ODD_JOINT = (
    r"\p{L}[0-9@$*!|€£¥†^~]+\p{L}|[a-zA-Z][\p{L}\p{So}--\p{Latin}\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]+[a-zA-Z]"
)
_has_odd_joint = regex.compile(f"(?V1){_ODD_JOINT}").search
_TOKENS = regex.compile(r"(?<![^\s\"'(“‘])[^\s\"'()“”‘’.,:;?#@/=<>&_-][^\s\"'()“”‘’.,:;?/=<>&_]*").finditer
_JOINTS = regex.compile(r"[-/,.…]+").split
_RUN_ON = regex.compile(r"\p{L}{2,}+[!|\p{Extended_Pictographic}]++\p{Lu}\p{L}*").fullmatch  # As in "great!Thanks".


class Message(NamedTuple):
    text: str
    minute: int | None = None  # Since 1970, if its time is known.
    columns: Sequence[str | None] = ()  # The user's own, such as its id.


class Row(NamedTuple):
    """A message that is worth a look."""

    message: Message
    suspicion: float
    reading: Rewrite
    score: float | None = None  # The guard's, if it flags the message and the model doesn't.


class Sighting(NamedTuple):
    word: str
    spelling: str
    trick: str
    message: int  # A hash, which the copies of a message share.
    minute: int | None
    evaded: bool


@dataclass
class PartialSummary:
    """What one batch held. However the messages are batched, `merge` gives the same summary."""

    messages: Counter[int | None] = field(default_factory=Counter)  # By minute.
    suspicious: int = 0
    unanswered: int = 0
    rows: dict[int, Row] = field(default_factory=dict)  # By place in the batch.
    sightings: list[Sighting] = field(default_factory=list)
    # By place in the batch, the hash and the minute of each message that has a sighting.
    disguised: dict[int, tuple[int, int | None]] = field(default_factory=dict)

    def add_sightings(self, place: int, sightings: Iterable[Sighting]) -> None:
        for sighting in dict.fromkeys(sightings):
            self.sightings.append(sighting)
            self.disguised[place] = (sighting.message, sighting.minute)


def _odd_tokens(text: str, restorer: Restorer) -> list[Edit]:
    """Those that look disguised whatever they may mean, each as an edit that leaves it unread."""
    if not _has_odd_joint(text):
        return []
    odd = []
    for found in _TOKENS(text):
        token = found[0].rstrip("!*~")
        if _has_odd_joint(token) and not restorer.frequency(token) and not _RUN_ON(token):
            odd.append(Edit(found.start(), found.start() + len(token), UNREADABLE, "unknown"))
    return outside_spans(odd, link_spans(text), len(text)) if odd else []


def _differing_part(word: str, spelling: str) -> tuple[str, str]:
    """Of a compound such as "fake-a$$", the part that is disguised."""
    meant, written = _JOINTS(word), _JOINTS(spelling)
    if len(meant) != len(written):
        return word, spelling
    differing = [pair for pair in zip(meant, written, strict=True) if pair[0] != pair[1]]
    return differing[0] if len(differing) == 1 else (word, spelling)


def _sightings(row: Row, edits: Iterable[Edit], restorer: Restorer) -> Iterator[Sighting]:
    text, minute, _ = row.message
    key = xxh3_64_intdigest(" ".join(text.casefold().split()).encode()) >> 1  # SQLite's integers are signed.
    insults = get_language(restorer.lang).insults
    for start, end, replacement, trick in edits:
        word, spelling = _differing_part(
            " ".join(replacement.lower().split()), EDGE_PADDING.sub("", text[start:end].strip().lower())
        )
        is_known = all(map(restorer.frequency, word.split()))
        is_slip = trick == "spelling" and restorer.frequency(word) > _FILLER_WORD and word not in insults
        if word != spelling and not (is_slip and word not in restorer.prefer):
            if len(word.split()) > _MOST_WORDS or len(spelling) > _LONGEST_SPELLING:
                word = spelling = ""  # Only its trick is counted.
            yield Sighting(word if is_known else UNREADABLE, spelling, trick, key, minute, row.score is not None)


def examine(
    messages: Sequence[Message], restorer: Restorer | None = None, min_suspicion: float = DEFAULT_SUSPICION
) -> PartialSummary:
    """Finds the suspicious messages of a batch, and the spellings in them.

    Args:
        messages: The batch.
        restorer: Reads them. The default is for English.
        min_suspicion: A message is suspicious from this up.
    """
    restorer, part = restorer or Restorer(), PartialSummary(Counter(one.minute for one in messages))
    for place, suspicion in enumerate(restorer.suspicion([one.text for one in messages])):
        text, is_suspicious = messages[place].text, suspicion >= min_suspicion
        if (odd := _odd_tokens(text, restorer)) or is_suspicious:
            row = Row(messages[place], suspicion, restorer(text))
            edited = {at for edit in row.reading.edits for at in range(edit.start, edit.end)}
            edits = [edit for edit in row.reading.edits if is_suspicious or edit.technique != "spelling"]
            edits += [token for token in odd if edited.isdisjoint(range(token.start, token.end))]
            part.add_sightings(place, _sightings(row, edits, restorer))
            if is_suspicious:
                part.rows[place], part.suspicious = row, part.suspicious + 1
    return part


def add_evasions(part: PartialSummary, messages: Sequence[Message], guard: Guard) -> None:
    """Adds the messages that the guard flags and its model passes, whatever their suspicion."""
    for place, decision in guard.evasions([one.text for one in messages]).items():
        if decision is None:
            part.unanswered += 1
            continue
        text, restorer = messages[place].text, guard.restorer
        reading = Rewrite(decision.reading, decision.edits)
        part.rows[place] = row = Row(messages[place], restorer.suspicion([text])[0], reading, decision.score)
        part.add_sightings(place, _sightings(row, decision.edits, restorer))
