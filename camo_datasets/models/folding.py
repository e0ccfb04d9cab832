"""The one form in which terms and texts are compared, and where a word ends in it."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u201b\u02bc\u00b4\u2032", "'"))

# These are normalised with the character before them: marks, Korean vowels and finals, half-width voicing marks,
# and invisible characters. The zero-width space is left out, because it separates words.
_ATTACHED = r"[[\p{M}\p{Default_Ignorable_Code_Point}\u1160-\u11ff\uff9e\uff9f]--\u200b]"
# Normalising a run of marks takes quadratic time, so a cluster is cut at Unicode's limit for stream-safe text.
_MOST_MARKS = 30
_CLUSTER = regex.compile(rf"(?sV1).{_ATTACHED}{{0,{_MOST_MARKS}}}")
_CLUSTER_BEYOND_ASCII = regex.compile(rf"(?sV1).{_ATTACHED}{{1,{_MOST_MARKS}}}|[^\x00-\x7f]")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_WORD_CHARACTER = regex.compile(r"\w")

_UNSPACED = r"\p{scx=Han}\p{Hiragana}\p{Katakana}ー\p{Bopomofo}\p{Yi}\p{Line_Break=Complex_Context}"
_SPACED_LETTER = rf"[\w--[\p{{M}}\p{{Hangul}}{_UNSPACED}]]"
# A position is inside a word if one of these holds there. Scripts without spaces may end a word anywhere else.
_INSIDE_A_WORD = regex.compile(
    rf"""
      (?<={_SPACED_LETTER}\p{{M}}{{0,{_MOST_MARKS}}}) {_SPACED_LETTER}
    | (?<=\w) \p{{M}}                          # A mark belongs to the letter before it.
    | (?<=\p{{Katakana}}ー?) \p{{Katakana}}    # A run of katakana is one word.
    | (?<=[가-힣]) [가-힣]                     # Korean has spaces, but only between its own words.
    | (?<=[เ-ไເ-ໄ]) \p{{L}} | [ะาະາ]           # These Thai and Lao vowels need the consonant beside them.
    """,
    regex.VERBOSE | regex.V1,
)
# Korean writes particles, the plural and forms of "to be" and "to be like" onto the end of a noun.
_KOREAN_ENDINGS = (
    "이|가|은|는|을|를|의|에|에서|에게|한테|께|께서|도|만|과|와|랑|하고|로|으로|아|야|여|들|나|든|든지|까지|부터|처럼|보다|"
    "마다|조차|마저|밖에|뿐|만큼|같이|같은|같아|같다|같네|다|네|냐|니|지|죠|요|고|며|면|라|라고|라는|라서|란|래|구나|군|"
    "인|인가|인데|일|임|입니다|입니까|예요|에요|였다|였어|었다|었어|잖아|네요|세요"
)
_KOREAN_WORD_END = regex.compile(rf"(?:{_KOREAN_ENDINGS}){{1,3}}(?![가-힣])")


@lru_cache(maxsize=16_384)
def _fold_cluster(cluster: str) -> str:
    visible = _INVISIBLE.sub("", cluster).translate(APOSTROPHES)
    lower = unicodedata.normalize("NFKC", visible).casefold()
    # The Turkish İ folds to an i with a second dot.
    return unicodedata.normalize("NFKC", lower.replace("i\u0307", "i")).lower()


def fold(text: str) -> str:
    """Returns the text in NFKC, case-folded, with nothing invisible, one kind of apostrophe, and single spaces."""
    if not text.isascii():
        text = _CLUSTER_BEYOND_ASCII.sub(lambda cluster: _fold_cluster(cluster[0]), text)
    return " ".join(text.lower().split())


class Alignment:
    """Relates positions in `fold(original)` to the original, and says which of them start or end a word."""

    def __init__(self, original: str, folded: str) -> None:
        self._folded = folded
        # These give, for each folded character, the span of the cluster that it came from.
        self._starts: Sequence[int] = range(len(original))
        self._ends: Sequence[int] = range(1, len(original) + 1)
        # Folding hides some ends of words: it drops a zero-width space, and turns ™ into letters.
        self._breaks: set[int] = set()
        if not original.isascii() or len(original) != len(folded):
            self._align(original)

    def _align(self, original: str) -> None:
        starts: list[int] = []
        ends: list[int] = []
        after_space = True
        for cluster in _CLUSTER.finditer(original):
            first = len(starts)
            for character in _fold_cluster(cluster[0]):
                if not (after_space and character.isspace()):
                    starts.append(cluster.start())
                    ends.append(cluster.end())
                after_space = character.isspace()
            if not _WORD_CHARACTER.match(cluster[0]):
                self._breaks.update((first, len(starts)))
        self._starts = starts
        self._ends = ends

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Returns where a span of the folded text is in the original."""
        if start == end:
            place = self._ends[start - 1] if start else 0
            return place, place
        return self._starts[start], self._ends[end - 1]

    def starts_word(self, position: int) -> bool:
        return position in self._breaks or not _INSIDE_A_WORD.match(self._folded, position)

    def ends_word(self, position: int) -> bool:
        return self.starts_word(position) or bool(_KOREAN_WORD_END.match(self._folded, position))
