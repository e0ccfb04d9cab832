"""Names the steps by which a word became a misspelling of it."""

from typing import cast

from rapidfuzz.distance import OSA, Levenshtein

from camo_datasets.engine.languages import Language
from camo_datasets.restore.sounds import QUIET_LETTERS
from camo_datasets.restore.steps import Step, Steps
from camo_datasets.restore.word_index import ANY

_ALIKE = frozenset("ck cs sz gj fv vw iy ey mn bp dt kq gk lr".split())
_SHORTEST_ROTATED = 4
_SHORTEST_EXCHANGED = 6


def _edits(word: str, typed: str) -> list[tuple[str, int, int]]:
    """The kind of each edit, its place in the word, and its place in what was typed."""
    return cast("list[tuple[str, int, int]]", Levenshtein.editops(word, typed).as_list())


def _is_doubled(word: str, at: int) -> bool:
    return word[at] in (word[at - 1 : at], word[at + 1 : at + 2])


def _wrong_letter(meant: str, typed: str, language: Language) -> Step:
    if meant in language.vowels and typed in language.vowels:
        return Step.WRONG_VOWEL
    if meant + typed in _ALIKE or typed + meant in _ALIKE:
        return Step.ALIKE_LETTER
    return Step.WRONG_KEY if typed in language.neighbouring_keys.get(meant, "") else Step.WRONG_LETTER


def _extra_letter(typed: str, at: int, language: Language) -> Step:
    if _is_doubled(typed, at):
        return Step.DOUBLED
    if at == len(typed) - 1:
        return Step.EXTRA_LAST
    return Step.EXTRA_VOWEL if typed[at] in language.vowels else Step.EXTRA_LETTER


def _missing_letter(word: str, at: int, language: Language) -> Step:
    if _is_doubled(word, at):
        return Step.UNDOUBLED
    if at == len(word) - 1:
        return Step.MISSING_LAST
    return Step.MISSING_VOWEL if word[at] in language.vowels else Step.MISSING_LETTER


def typing_slips(typed: str, word: str, language: Language) -> Steps:
    """The wrong, extra and missing letters."""
    steps = []
    for kind, at, typed_at in _edits(word, typed):
        if kind == "delete":
            steps.append(_missing_letter(word, at, language))
        elif kind == "insert":
            steps.append(_extra_letter(typed, typed_at, language))
        elif typed[typed_at] != ANY:
            steps.append(_wrong_letter(word[at], typed[typed_at], language))
    if len(steps) > 1:
        steps.append(Step.SEVERAL_SLIPS)
    if typed[0] not in (word[0], ANY):
        steps.append(Step.FIRST_LETTER)
    return tuple(steps)


def sound_changes(typed: str, word: str, language: Language) -> Steps:
    """The changes that spelling by sound has made."""
    quiet = language.vowels + QUIET_LETTERS
    steps = [Step.BY_SOUND]
    for kind, at, typed_at in _edits(word, typed):
        lost = "" if kind == "insert" else word[at]
        gained = "" if kind == "delete" else typed[typed_at]
        if (not gained and _is_doubled(word, at)) or (not lost and _is_doubled(typed, typed_at)):
            steps.append(Step.SOUND_DOUBLE)
        else:
            steps.append(Step.SOUND_VOWEL if lost in quiet and gained in quiet else Step.SOUND_CONSONANT)
    return tuple(steps)


def _has_exchange(seen: str, meant: str) -> bool:
    """Whether `meant` is A + M + B and `seen` is B + M + A."""
    cuts = range(1, len(meant))
    return any(
        seen == meant[b:] + meant[a:b] + meant[:a] for a in cuts if seen.endswith(meant[:a]) for b in cuts[a - 1 :]
    )


def reordering(seen: str, meant: str) -> Steps:
    """How the letters of `meant` came to be in another order."""
    if OSA.distance(seen, meant) == 1:
        return (Step.SWAPPED_LETTERS, *(Step.FIRST_LETTER,) * (seen[0] != meant[0]))
    if len(seen) >= _SHORTEST_ROTATED and seen in meant + meant:
        return (Step.SWAPPED_SYLLABLES,)
    differences = [at for at, letter in enumerate(seen) if letter != meant[at]]
    changed = slice(differences[0], differences[-1] + 1)
    if len(seen) >= _SHORTEST_EXCHANGED and _has_exchange(seen[changed], meant[changed]):
        return (Step.SWAPPED_SYLLABLES,)
    keeps_ends = (seen[0], seen[-1]) == (meant[0], meant[-1])
    return (Step.SCRAMBLED_INSIDE if keeps_ends else Step.SCRAMBLED, *(Step.SCRAMBLED_LETTER,) * len(differences))
