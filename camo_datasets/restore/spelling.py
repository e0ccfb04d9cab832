"""The words that a string of letters may be once its order, a gap or a missing space is mended."""

import re
from collections.abc import Iterator

from camo_datasets.restore.lexicon import Lexicon, anagram_key, blur, sound

_SWAPPED_LETTERS = 2.0
_SWAPPED_SYLLABLES = 2.6
_UNDOUBLED = 1.3
_MISSING_VOWEL = 1.6
_MISSING_CONSONANT = 2.4
_SPELT_BY_EAR = 2.4
_WRONG_LETTER = 3.2
_MISSING_SPACE = 1.2
_RAREST_MENDED = 6.3
_MASKED = re.compile(
    r"""["'(“]*([a-z]+(?:[*#@$%&]+|[-_!*#@$%&]+[a-z]+))[.,!?"')”]*""", re.IGNORECASE | re.ASCII
).fullmatch


def reordered(letters: str, lexicon: Lexicon, exact: bool) -> Iterator[tuple[float, str]]:
    """Words that differ by one exchange of two stretches. Unless `exact`, "i" may be "l", and so on."""
    for word in lexicon.anagrams.get(anagram_key(letters), ()):
        seen, meant = (letters, word) if exact else (blur(letters), blur(word))
        differences = [at for at, letter in enumerate(seen) if letter != meant[at]]
        if not differences:
            continue
        first, stop = differences[0], differences[-1] + 1
        if stop - first == 2 and seen[first] == meant[first + 1] and seen[first + 1] == meant[first]:
            yield lexicon.words[word] + _SWAPPED_LETTERS + (first == 0), word
        elif len(word) > 3 and seen in meant + meant:
            yield lexicon.words[word] + _SWAPPED_SYLLABLES, word
        elif len(word) > 5 and (_exchanged(seen[first:stop], meant[first:stop]) or _exchanged(seen, meant)):
            yield lexicon.words[word] + _SWAPPED_SYLLABLES + 0.6, word


def _exchanged(seen: str, meant: str) -> bool:
    """Whether `meant` is A + M + B and `seen` is B + M + A."""
    size = len(meant)
    return any(
        seen == meant[b:] + meant[a:b] + meant[:a]
        for a in range(1, size)
        if seen.endswith(meant[:a])
        for b in range(a, size)
    )


def completed(letters: str, lexicon: Lexicon, *, split: bool) -> Iterator[tuple[float, str]]:
    """Words with one more letter, misspelt insults, and, if `split`, two words that ran together."""
    words = lexicon.words
    if (alike := lexicon.abuse_sounds.get(sound(letters), letters)) != letters:
        yield words[alike] + _SPELT_BY_EAR, alike
    for at in range(1, len(letters) if len(letters) > 4 else 0):
        shorter = letters[:at] + letters[at + 1 :]
        with_extra_letter = shorter if len(shorter) > 4 and shorter in lexicon.abuse else None
        if word := lexicon.abuse_less_one.get((shorter, at), with_extra_letter):
            yield words[word] + _WRONG_LETTER, word
    for at in range(1, len(letters) + 1):
        head, tail = letters[:at], letters[at:]
        if head not in lexicon.prefixes:
            return
        for letter in lexicon.next_letters.get(head, ""):
            cost = words.get(head + letter + tail)
            if cost and cost < _RAREST_MENDED and letter != "'":
                gap = _UNDOUBLED if letter == head[-1] else _MISSING_VOWEL if letter in "aeiou" else _MISSING_CONSONANT
                yield cost + gap + (not tail) / 2, head + letter + tail
        if split and _stands_alone(head, words) and _stands_alone(tail, words):
            yield max(words[head], 2.8) + max(words[tail], 2.8) + _MISSING_SPACE, f"{head} {tail}"


def unmasked(token: str, lexicon: Lexicon) -> Iterator[tuple[float, int, int, str]]:
    """The insults that fit a word with letters blanked out, such as "s***" or "f#@k": cost, start, end and word."""
    if not token.isalpha() and (masked := _MASKED(token)):
        pattern, blanks = re.subn("[^a-z]", ".", masked[1].lower())
        cost = 0.5 * blanks + (0.5 if "*" in token else 2.5) + 0.5 * (masked[1] != token)
        for word in lexicon.abuse:
            if len(word) == len(pattern) and (len(word) > 3 or "*" in token) and re.fullmatch(pattern, word):
                yield lexicon.words[word] + cost, *masked.span(1), word


def _stands_alone(word: str, words: dict[str, float]) -> bool:
    # The lists are full of short fragments, with which any name could be cut in two.
    return word in words and words[word] < min(_RAREST_MENDED, 1.0 + 1.1 * len(word))
