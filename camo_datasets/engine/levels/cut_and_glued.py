"""Words whose boundaries have moved: cut in pieces, joined to their neighbours, or glued into a name or a number."""

from collections.abc import Sequence
from functools import partial

from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.edits import Edit
from camo_datasets.engine.level import AnyLevel, Editor, Level
from camo_datasets.engine.techniques import Leetspeak, Random, Technique, Trick, pick, sample
from camo_datasets.engine.words import blank_links

_CUTS = (" ", " ", " ", " ", ".", "-", "_", "/", ", ", ". ")
_JOINTS = ("", "", "_", "_", ".", "-")
_SHORTEST_CUT_TWICE = 4
_JOINED_SHARE = 0.2  # This share of the level's keywords is joined to its neighbours.
_LARGEST_NUMBER = 9999
_DIGITS = str.maketrans("aeiostAEIOST", "431057431057")
# What is glued on means nothing, so that the word is still the only thing to read.
_LETTERS = ("{}xx", "{}xxx", "{}zz", "{}xD", "{}lol", "{}qq", "xx{}", "zz{}", "xx{}xx", "xX{}Xx", "oO{}Oo", "lol{}lol")
_UNDERSCORES = ("xX_{}_Xx", "_{}_", "__{}", "{}_", "x_{}_x", "{}_xd", "{}_tv", "{}_01", "o_{}_o")
_HANDLES = ("@{}", "@{}", "@{}_", "@_{}", "@{}99", "@x{}x")
_DOMAINS = ("{}.ly", "{}.gg", "{}.tv", "{}.me", "{}.lol", "{}.com", "{}.io", "www.{}.net")


def _cut(word: str, random: Random) -> str:
    cuts = 2 if len(word) >= _SHORTEST_CUT_TWICE and random() < 0.5 else 1
    mark = pick(_CUTS, random)
    for place in sorted(sample(range(1, len(word)), cuts, random), reverse=True):
        word = word[:place] + mark + word[place:]
    return word


def _in_digits(word: str, random: Random) -> str:
    """A 1 stands for "l" only in a word with no "i", as it couldn't be read as both."""
    if "i" not in word.lower():
        word = word.replace("l", "1").replace("L", "1")
    return word.translate(_DIGITS)


def _glue_number(word: str, random: Random) -> str:
    number = int(_LARGEST_NUMBER ** random())  # Each length is about as likely.
    return pick(("{0}{1}", "{0}{1}", "{1}{0}", "{1}{0}{1}"), random).format(word, number)


def _glue(forms: Sequence[str], word: str, random: Random) -> str:
    return pick(forms, random).format(word)


def _join(phrase: str, random: Random) -> str:
    return phrase.replace(" ", pick(_JOINTS, random))


_LIGHT_LEET = Leetspeak({"a": ("4",), "e": ("3",), "i": ("1",), "o": ("0",), "s": ("5",)}, change_prb=0.6)
_CUT = Trick("cut", _cut, shortest=3)
_JOIN = Trick("joined", _join)
_GLUES = (
    Trick("glued-letters", partial(_glue, _LETTERS)),
    Trick("glued-number", _glue_number),
    Trick("glued-underscore", partial(_glue, _UNDERSCORES)),
    Trick("glued-handle", partial(_glue, _HANDLES)),
    Trick("glued-domain", partial(_glue, _DOMAINS)),
)
_RECIPES: Sequence[Sequence[Technique]] = (
    [Trick("digits", _in_digits, shortest=3)],
    *([trick] for trick in (_CUT, *_GLUES)),
    *((_LIGHT_LEET, trick) for trick in (_CUT, *_GLUES)),
)


def _joined_to_neighbours(text: str, word: Edit, earliest: int, random: Random) -> Edit:
    """Returns an edit that takes in the spaces between the word and the words beside it, or `word` if it has none."""
    start = word.start
    end = word.end
    if start > earliest and text[start - 1] == " " and text[max(start - 2, 0)].isalpha():
        start -= 1
    if text[end : end + 1] == " " and text[end + 1 : end + 2].isalpha():
        end += 1
    if (start, end) == (word.start, word.end):
        return word
    return Edit(start, end, _join(text[start:end], random), _JOIN.name)


def _edits(edit_words: Editor, text: str, random: Random) -> list[Edit]:
    without_links = blank_links(text)
    edits: list[Edit] = []
    for edit in edit_words(text, random):
        earliest = edits[-1].end if edits else 0
        is_joined = random() < _JOINED_SHARE
        edits.append(_joined_to_neighbours(without_links, edit, earliest, random) if is_joined else edit)
    return edits


class _CutAndGlued(AnyLevel):
    name = "cut-and-glued"
    about = "Words cut in pieces, joined up, in digits, or glued into a name or a domain"
    tricks = _RECIPES
    phrase_tricks = ([_JOIN], [_LIGHT_LEET, _JOIN])

    def editor(self, config: CamouflageConfig) -> Editor:
        word_by_word = Level(self.name, mix=[(1.0, recipe) for recipe in _RECIPES], top=5)
        return partial(_edits, word_by_word.editor(config))


LEVELS = [_CutAndGlued()]
