"""The reader that looks for the model's own terms, and ignores word boundaries."""

import re
from collections.abc import Iterable, Iterator

import regex

from camo_datasets.engine.edits import Edit
from camo_datasets.guard.message import Message
from camo_datasets.guard.skeleton import letter_of, skeleton
from camo_datasets.guard.suspects import Suspect
from camo_datasets.guard.term_matching import LONGEST_WORD, Match, TermMatcher
from camo_datasets.guard.vocabulary import SENTENCE_MARKS, Vocabulary, parts_of

_LONGEST_ENDING = 3  # Letters. So few after a term may be an inflection.
_MOST_COUNTED = 2  # More glyphs, cuts or neighbours than this say nothing new.
_MOST_LETTERS_COUNTED = 8
_LONG_WORDS = regex.compile(r"\p{L}{5,}").findall
_CLAUSE_END = re.compile(r"(?<!\.)[.,;:!?]\s")
# At this place nothing shows a boundary between two letters: no mark, no digit and no capital.
_RUNS_ON = regex.compile(r"(?<=[\p{Ll}\p{Lu}])\p{Ll}|(?<=\p{Lu})\p{Lu}(?!\p{Ll})").match


class TermSearch:
    """It finds a term that is cut in pieces, joined to its neighbours, glued to anything, all digits, or misspelt.

    Args:
        terms: The words and phrases that the model cares about, the most harmful first.
        vocabulary: The words that are familiar.
    """

    def __init__(self, terms: Iterable[str], vocabulary: Vocabulary) -> None:
        self._terms = dict.fromkeys(terms)
        self._matcher = TermMatcher(self._terms, vocabulary)
        self._vocabulary = vocabulary

    def suspects(self, message: Message) -> Iterator[Suspect]:
        seen = set()
        for match in self._matcher.matches(message.tokens):
            if (match.start, match.end, match.term) not in seen:
                seen.add((match.start, match.end, match.term))
                yield from self._suspects_at(message, match)

    def _suspects_at(self, message: Message, match: Match) -> Iterator[Suspect]:
        """The term among the words that are glued to it, and alone. There is none if the model has seen it there."""
        start, end, term, _ = match
        tokens = message.tokens[message.token_index.touching(start, end)]
        # What is glued to the term. In a very long token, only what is near it.
        before = message.text[max(tokens[0].start, start - LONGEST_WORD) : start].lstrip(SENTENCE_MARKS)
        after = message.text[end : min(tokens[-1].end, end + LONGEST_WORD)].rstrip(SENTENCE_MARKS)
        written = message.text[start:end]
        is_tag = before == "#" and term not in self._terms
        if written.lower() == term and not after and (not before or is_tag):
            return
        words_before = self._common_words(before)
        words_after = self._common_words(after)
        clues = _spelling_clues(written, match, len(tokens))
        clues |= _glue_clues(before, written, after, words_before + words_after)
        clues["host_zipf"] = self._host_zipf(before, written, after)
        # What is glued on stays in the reading only if it is words, or is long enough to be one.
        kept = [*(words_before or _LONG_WORDS(before)), term, *(words_after or _LONG_WORDS(after))]
        for reading in dict.fromkeys([" ".join(kept), term]):
            edit = Edit(start - len(before), end + len(after), reading, "term_search")
            if not message.certain_in(start, end) or message.read(edit[:2]).lower() != reading.lower():
                yield Suspect("hidden_term", start, end, clues | {"drops_words": reading != " ".join(kept)}, term, edit)

    def _host_zipf(self, before: str, written: str, after: str) -> float:
        """How common the longer word is that the span is a part of, as "oxymoron" is in "@oxymoron_poet"."""
        start = len(before)
        end = len(before + written)
        parts = parts_of(before + written + after) if before or after else ()
        hosts = [part[0] for part in parts if part.start() <= start and end <= part.end() and part[0] != written]
        return self._vocabulary.familiarity[hosts[0]].zipf if hosts else 0.0

    def _common_words(self, glued: str) -> list[str]:
        """The everyday words in what is glued to a term."""
        parts = (part[0] for part in parts_of(glued)) if glued else ()
        return [part for part in parts if len(part) > 1 and self._vocabulary.familiarity[part].is_everyday]


def _spelling_clues(written: str, match: Match, pieces: int) -> dict[str, float]:
    """How the span differs from the term."""
    letters = skeleton(written)
    meant = skeleton(match.term)
    is_shuffled = match.slips > 1 and sorted(letters) == sorted(meant)
    foreign = [char for char in written.lower() if char not in match.term and not ("a" <= char <= "z" or char == " ")]
    glyphs = sum(bool(letter_of[char]) for char in foreign)
    return {
        "one_slip": match.slips == 1,
        "two_slips": match.slips > 1 and not is_shuffled,
        "shuffled": is_shuffled,
        "letter_dropped": match.slips > 0 and len(letters) < len(meant),
        "letter_added": match.slips > 0 and len(letters) > len(meant),
        "first_letter_differs": letters[:1] != meant[0] and not is_shuffled,
        "last_letter_differs": letters[-1:] != meant[-1] and not is_shuffled,
        "glyphs": min(_MOST_COUNTED, glyphs),
        "marks_inside": len(foreign) > glyphs,
        "is_phrase": " " in match.term,
        "cuts": min(_MOST_COUNTED, max(0, pieces - len(match.term.split()))),
        "across_clauses": bool(_CLAUSE_END.search(written)),
    }


def _glue_clues(before: str, written: str, after: str, words: list[str]) -> dict[str, float]:
    """What is around the span in its tokens. `words` are the common words among that."""
    token = before + written + after
    letters_after = bool(after and _RUNS_ON(token, len(before + written)))
    other_letters = sum(map(str.isalpha, before + after)) - sum(map(len, words))
    return {
        "glued": bool(before or after),
        "letters_before": bool(before and _RUNS_ON(token, len(before))),
        "letters_after": letters_after,
        "ending_after": letters_after and len(after) <= _LONGEST_ENDING,
        "other_letters": min(_MOST_LETTERS_COUNTED, other_letters),
        "digits_around": min(_MOST_LETTERS_COUNTED, sum(map(str.isdigit, before + after))),
        "words_around": min(_MOST_COUNTED, len(words)),
        "same_on_both_sides": bool(before) and sorted(before.lower()) == sorted(after.lower()),
    }
