"""The words that a string of letters may be, once its spelling or its spaces are mended."""

from collections.abc import Iterable, Iterator

from rapidfuzz.distance import OSA, Levenshtein

from camo_datasets.restore.lexicon import HEAD_LETTERS, Lexicon
from camo_datasets.restore.weights import Steps
from camo_datasets.restore.word_index import ANY, LONGEST_WORD, blur

Mended = tuple[tuple[str, ...], Steps]  # The words, and the steps that turn them into the letters.

_MOST_STRAY_LETTERS = 3  # At each end of a word.
_MOST_ANAGRAMS = 8
_ALIKE = frozenset("ck cs sz gj fv vw iy ey mn bp dt kq gk lr".split())


def _wrong_letter(meant: str, typed: str, lexicon: Lexicon) -> str:
    if meant in lexicon.language.vowels and typed in lexicon.language.vowels:
        return "wrong_vowel"
    if typed in lexicon.language.neighbouring_keys.get(meant, ""):
        return "wrong_key"
    return "alike_letter" if meant + typed in _ALIKE or typed + meant in _ALIKE else "wrong_letter"


def _extra_letter(word: str, at: int, typed: str, lexicon: Lexicon) -> str:
    if typed in word[max(0, at - 1) : at + 1]:
        return "doubled"
    if at == len(word):
        return "extra_last"
    return "extra_vowel" if typed in lexicon.language.vowels else "extra_letter"


def _missing_letter(word: str, at: int, lexicon: Lexicon) -> str:
    if word[at] in (word[at - 1 : at], word[at + 1 : at + 2]):
        return "undoubled"
    if word[at] == "'":
        return "missing_apostrophe"
    if at == len(word) - 1:
        return "missing_last"
    return "missing_vowel" if word[at] in lexicon.language.vowels else "missing_letter"


def _slips(letters: str, word: str, lexicon: Lexicon) -> Steps:
    """Names the wrong, extra and missing letters."""
    steps = []
    for edit in Levenshtein.editops(word, letters):
        kind, at, typed_at = edit.tag, edit.src_pos, edit.dest_pos
        if kind == "delete":
            steps.append(_missing_letter(word, at, lexicon))
        elif kind == "insert":
            steps.append(_extra_letter(word, at, letters[typed_at], lexicon))
        elif letters[typed_at] != ANY:
            steps.append(_wrong_letter(word[at], letters[typed_at], lexicon))
    if len(steps) > 1:
        steps.append("several_slips")
    return (*steps, "first_letter") if letters[0] not in (word[0], ANY) else tuple(steps)


def nearby(letters: str, slips: int, lexicon: Lexicon) -> Iterable[str]:
    """The words that are at most this many slips away, the likeliest first."""
    return lexicon.index.members(lexicon.index.within(letters, slips)) if len(letters) <= LONGEST_WORD else ()


def misspelt(letters: str, words: Iterable[str], lexicon: Lexicon) -> Iterator[Mended]:
    for word in words:
        if (folded := lexicon.readable[word]) != letters:
            yield (word,), _slips(letters, folded, lexicon)


def _has_exchange(seen: str, meant: str) -> bool:
    """Whether `meant` is A + M + B and `seen` is B + M + A."""
    cuts = range(1, len(meant))
    return any(
        seen == meant[b:] + meant[a:b] + meant[:a] for a in cuts if seen.endswith(meant[:a]) for b in cuts[a - 1 :]
    )


def reordered(letters: str, is_exact: bool, lexicon: Lexicon) -> Iterator[Mended]:
    """The words with the same letters. Unless `is_exact`, an "i" may be an "l", and so on."""
    for word in lexicon.index.anagrams(letters)[:_MOST_ANAGRAMS]:
        seen, meant = (letters, lexicon.readable[word]) if is_exact else (blur(letters), blur(lexicon.readable[word]))
        if seen == meant or sorted(seen) != sorted(meant):
            continue
        differences = [at for at, letter in enumerate(seen) if letter != meant[at]]
        changed = slice(differences[0], differences[-1] + 1)
        if OSA.distance(seen, meant) == 1:
            steps: Steps = ("swapped_letters", *("first_letter",) * (seen[0] != meant[0]))
        elif len(seen) > 3 and (
            seen in meant + meant or (len(seen) > 5 and _has_exchange(seen[changed], meant[changed]))
        ):
            steps = ("swapped_syllables",)
        else:
            keeps_ends = (seen[0], seen[-1]) == (meant[0], meant[-1])
            steps = ("scrambled_inside" if keeps_ends else "scrambled", *("scrambled_letter",) * len(differences))
        yield (word,), steps


def by_sound(letters: str, words: Iterable[str], lexicon: Lexicon) -> Iterator[Mended]:
    """Those of the like-sounding words that are spelt much the same, or that are these letters and some vowels."""
    most_changes = lexicon.weights.settings["most_sound_changes"]
    for word in words:
        folded = lexicon.readable[word]
        if folded == letters:
            continue
        if lexicon.without_vowels(folded) == letters:
            yield (word,), ("no_vowels", *("dropped_vowel",) * (len(folded) - len(letters)))
        elif (distance := Levenshtein.distance(letters, folded)) <= most_changes * len(folded):
            consonants = Levenshtein.distance(lexicon.without_vowels(letters), lexicon.without_vowels(folded))
            yield (word,), ("by_sound", *("sound_change",) * distance, *("consonant_change",) * consonants)


def with_strays(letters: str, lexicon: Lexicon) -> Iterator[Mended]:
    """An insult or a preferred word with letters stuck to its ends, as in "xxidiotxx"."""
    for before in range(_MOST_STRAY_LETTERS + 1):
        for after in range(_MOST_STRAY_LETTERS + 1):
            word = lexicon.by_spelling.get(letters[before : len(letters) - after])
            if before + after > 1 and word and len(word) > before + after and "insult" in lexicon.as_meant[word][1]:
                yield (word,), ("stuck_letters", *("stuck_letter",) * (before + after))


def split_up(letters: str, lexicon: Lexicon) -> tuple[str, ...]:
    """The likeliest several words that spell these letters, or none. Time is linear in the length."""
    spellings, heads, size = lexicon.by_spelling, lexicon.heads, len(letters)
    # For each place, the best reading that ends there: its cost, where its last word starts, and that word.
    best: list[tuple[float, int, str] | None] = [(0.0, 0, ""), *[None] * size]
    for start in range(size):
        if (reached := best[start]) is None:
            continue
        for end in range(start + 1, min(size - (start == 0), start + LONGEST_WORD) + 1):
            piece = letters[start:end]
            if end - start <= HEAD_LETTERS and piece not in heads:
                break
            if word := spellings.get(piece):
                cost = reached[0] + lexicon.as_meant[word][0] + lexicon.weights.steps["missing_space"]
                if (rival := best[end]) is None or cost < rival[0]:
                    best[end] = (cost, start, word)
    words = []
    while size and (last := best[size]):
        _, size, word = last
        words.append(word)
    return tuple(reversed(words))
