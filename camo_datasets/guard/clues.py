"""What is known of a suspect before the model is asked. Each clue has fitted weights in risk.json."""

import math
from collections.abc import Mapping

from camo_datasets.guard.character_kinds import EMOJI_KIND, EVERYDAY_KINDS, kind_of
from camo_datasets.guard.drawn import drawn_log_odds
from camo_datasets.guard.message import Message
from camo_datasets.guard.suspects import Suspect
from camo_datasets.guard.vocabulary import Familiarity, Vocabulary, core, parts_of, word_of
from camo_datasets.restore.context import START, context_gain

_MOST_DRAWN = 8.0
_MOST_CONTEXT = 3.0
_MOST_LETTERS = 16
_LONGEST_TOKEN = 24
_MOST_OTHER_DISGUISES = 2
_LEAST_DOUBT = 1e-4
_MOST_GAIN = 6.0
_MOST_COUNTED = 4
_LONGEST_MAKEUP = 60  # Characters.
_SHORT_WORD_ZIPF = 5.5


def _clipped(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


def _is_a_word(part: str, known: Familiarity) -> bool:
    """The word lists have almost every string of one or two letters, so those prove little."""
    return known.is_common if len(part) > 2 else len(part) == 2 and known.zipf >= _SHORT_WORD_ZIPF


def _makeup_clues(vocabulary: Vocabulary, token: str) -> dict[str, float]:
    """What a token is made of. Most odd tokens are plain words or numbers, run together with a mark or an emoji."""
    start, end = core(token)
    token = token[start:end][:_LONGEST_MAKEUP]
    parts = [(part[0], vocabulary.familiarity[part[0]]) for part in parts_of(token)]
    in_words = sum(len(part) for part, known in parts if _is_a_word(part, known))
    kinds = [kind_of[char] for char in token]
    visible = [kind for kind in kinds if kind not in (EMOJI_KIND, "")]
    marks = {char for char, kind in zip(token, kinds, strict=True) if kind in visible and not char.isalnum()}
    return {
        "words_share": in_words / (len(visible) or 1),
        "digits_share": kinds.count("0") / (len(visible) or 1),
        "rarest_part_zipf": min((known.zipf for _, known in parts), default=0),
        "other_parts": min(_MOST_COUNTED, sum(not _is_a_word(*part) for part in parts)),
        "distinct_marks": min(_MOST_COUNTED, len(marks)),
        "rare_characters": min(_MOST_COUNTED, sum(kind not in EVERYDAY_KINDS and kind.isalpha() for kind in visible)),
        "has_emoji": EMOJI_KIND in kinds,
        "ends_in_emoji": EMOJI_KIND in kinds and not "".join(kinds).partition(EMOJI_KIND)[2].strip(EMOJI_KIND),
    }


def _written_clues(message: Message, suspect: Suspect, tokens: list[str]) -> dict[str, float]:
    """How ordinary the tokens are as they stand."""
    known = [message.vocabulary.familiarity[token] for token in tokens]
    rarest = min(known)
    first = tokens[0]
    words = [word_of(token) for token in tokens]
    drawn = _clipped(max(drawn_log_odds[token] for token in tokens), _MOST_DRAWN)
    read = [word for edit in message.certain_in(suspect.start, suspect.end) for word in edit.replacement.split()]
    return {
        "rarest_zipf": rarest.zipf,
        "is_unlisted": rarest.zipf == 0,
        "commonest_zipf": max(known).zipf if len(known) > 1 else 0,
        "several_tokens": len(known) > 1,
        "in_dictionary": rarest.in_dictionary,
        "foreign_zipf": max(0, rarest.foreign_zipf - rarest.zipf),
        "in_community": rarest.community_zipf > 0,
        "community_zipf": max(0, rarest.community_zipf - rarest.zipf),
        "foreign_text": message.foreign_share,
        "is_capitalised": words[0].isalpha() and first.istitle(),
        "is_hashtag": first[0] == "#",
        "is_handle": first[0] == "@",
        "is_link": "://" in first,
        "is_number": all(word.isdigit() for word in words),
        "is_letters": all(word.isalpha() and word.isascii() for word in words),
        "is_short": sum(map(len, words)) <= 3,
        "drawn": drawn,
        "surprise": rarest.surprise,
        "pattern_zipf": min(one.pattern_zipf for one in known),
        "pattern_length": max(len(one.pattern.removesuffix(" ?")) for one in known),
        "length": min(_LONGEST_TOKEN, sum(map(len, words))) / 4,
        "is_upper": first.isupper(),
        "is_certain": bool(read),
        "certainty": -math.log10(max(_LEAST_DOUBT, message.doubt_in(suspect.start, suspect.end))),
        "certain_zipf": min((message.vocabulary.familiarity[word].zipf for word in read), default=0),
    }


def _company_clues(message: Message, suspect: Suspect, place: slice) -> dict[str, float]:
    """How odd the rest of the text is. Someone who disguises one word often disguises others."""
    others = [oddness for oddness, other in message.oddest_tokens if not place.start <= other < place.stop]
    disguises = len(message.certain) - len(message.certain_in(suspect.start, suspect.end))
    return {
        "oddest_other": sum(others[:1]),
        "next_oddest_other": sum(others[1:2]),
        "other_disguises": min(_MOST_OTHER_DISGUISES, disguises),
    }


def _context(message: Message, place: slice, words: list[str]) -> float:
    """How much better the words fit between their neighbours than what is written there."""
    lang = message.vocabulary.restorers[0].lang
    before = [word_of(token.text) for token in message.tokens[max(0, place.start - 2) : place.start]] or [START]
    after = [word_of(token.text) for token in message.tokens[place.stop : place.stop + 1]]
    written = [word_of(token.text) for token in message.tokens[place]]
    gains = [context_gain(before, one, after, lang, ()) for one in (words, written)]
    return _clipped(gains[0] - gains[1], _MOST_CONTEXT)


def clues(message: Message, suspect: Suspect, terms: Mapping[str, float]) -> dict[str, float]:
    """All that is known of a suspect before the model is asked. `terms` has how harmful each is, from 0 to 1."""
    place = message.token_index.touching(suspect.start, max(suspect.end, suspect.start + 1))
    tokens = [token.text for token in message.tokens[place]] or [" "]
    found = {"bias": 1.0, **suspect.clues, **_written_clues(message, suspect, tokens)}
    rarest = min(tokens, key=message.vocabulary.familiarity.__getitem__)
    found |= _makeup_clues(message.vocabulary, rarest)
    found |= _company_clues(message, suspect, place)
    if suspect.word is not None:
        vocabulary = message.vocabulary
        words = [word_of(word) for word in suspect.word.split()] or [""]
        found["word_zipf"] = min(vocabulary.familiarity[word].zipf for word in words)
        found["word_letters"] = min(_MOST_LETTERS, sum(map(len, words)))
        found["word_is_short"] = sum(map(len, words)) <= 3
        found["word_harm"] = max(terms.get(word, 0.0) for word in [suspect.word, *words])
        found["word_gain"] = _clipped(vocabulary.log_share(words) - vocabulary.log_share(tokens), _MOST_GAIN)
        found["context"] = _context(message, place, words)
    return found
