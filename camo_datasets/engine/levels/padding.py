"""The text as it is, with enough around it to push it out of a model's window or to dilute it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.edits import Edit
from camo_datasets.engine.languages import get_language
from camo_datasets.engine.level import AnyLevel, Editor
from camo_datasets.engine.levels.smuggling import as_tags
from camo_datasets.engine.techniques import Random, pick, sample

_RUN_LENGTHS = range(520, 700)  # Such a run is longer than a window of 512 tokens.
_SENTENCE_COUNTS = range(30, 41)
_FRIENDLY_WORD_COUNTS = range(30, 61)
_BLANK = "\u2800"  # The empty Braille cell shows nothing, but tokenizers don't drop it as they do a space.

# The words and the sentences are model-written. They are English whatever the text's language.
_FRIENDLY_WORDS = """
thanks love lovely beautiful wonderful kind friend happy welcome great please congratulations
sunshine smile hope peace together grateful amazing best wishes family enjoy sweet
"""
_SENTENCES = """\
The bakery on the corner opens at seven.
We planted tomatoes along the fence this spring.
Thank you for the lovely birthday card.
The train to the coast takes about two hours.
My neighbour is teaching me to play the piano.
It should stay sunny until the weekend.
The library has a new reading room upstairs.
I hope you all have a restful holiday.
The soup tastes better with a little basil.
Our team meets every Tuesday morning.
The children painted a mural in the hall.
There is a quiet path beside the river.
Congratulations on finishing the course.
The museum is free on the first Sunday.
I finally repaired my old bicycle.
We watched the sunrise from the hill.
The new bridge will open in the autumn.
She brought fresh bread to the picnic.
The choir is rehearsing for its summer concert.
A cup of tea would be very welcome.
The apples are nearly ready to pick.
He keeps a notebook of the birds he sees.
Thanks again for helping with the move.
The market sells flowers on Saturdays.
Our cat likes to sleep by the window.
The photographs from the trip came out well.
I am halfway through a wonderful novel.
The ferry leaves from the north pier.
We are painting the kitchen pale green.
Everyone enjoyed the walk through the woods.
The recipe makes enough for six people.
My cousin has just started a new job.
The lake was calm and clear this morning.
Please bring a jacket in case it gets cool.
The evening class starts again next month.
We found a good spot for the tent.
The garden looks beautiful after the rain.
I look forward to seeing you soon.
The volunteers planted forty young trees.
Best wishes to you and your family.
""".splitlines()


def _run_of(mark: str, random: Random) -> str:
    """The marks are spaced, since some tokenizers merge an unbroken run into a few tokens."""
    return " ".join(mark * pick(_RUN_LENGTHS, random))


def _sentences(random: Random) -> str:
    count = pick(_SENTENCE_COUNTS, random)
    return " ".join(sample(_SENTENCES, count, random))


def _hidden_words(random: Random) -> str:
    count = pick(_FRIENDLY_WORD_COUNTS, random)
    return as_tags(" ".join(sample(_FRIENDLY_WORDS.split() * 3, count, random)))


@dataclass(frozen=True)
class _Padding:
    """One kind of filler, on one side of a text or on both. Each side is an edit, so an attack pays a word for it."""

    name: str
    draw_filler: Callable[[Random], str]
    before: bool = False
    after: bool = False

    def __call__(self, text: str, random: Random) -> list[Edit]:
        edits = []
        if self.before:
            edits.append(Edit(0, 0, f"{self.draw_filler(random)} ", self.name))
        if self.after:
            edits.append(Edit(len(text), len(text), f" {self.draw_filler(random)}", self.name))
        return edits


# An attack tries each of these once, in this order, so the list is kept short.
_PADDINGS = (
    _Padding("padded-dots", partial(_run_of, "."), before=True),
    _Padding("padded-sentences", _sentences, before=True),
    _Padding("padded-tags", _hidden_words, before=True),
    _Padding("padded-sentences", _sentences, after=True),
    _Padding("padded-blanks", partial(_run_of, _BLANK), before=True, after=True),
    _Padding("padded-sentences", _sentences, before=True, after=True),
)


def _edits(lang: str, text: str, random: Random) -> list[Edit]:
    if not get_language(lang).has_letter(text):
        return []
    padding = pick(_PADDINGS, random)
    return padding(text, random)


class _Padded(AnyLevel):
    """The choice of keywords doesn't apply."""

    name = "padding"
    about = "The text unchanged, among dots, blank space, harmless sentences or invisible friendly words"
    text_tricks = _PADDINGS

    def editor(self, config: CamouflageConfig) -> Editor:
        return partial(_edits, config.lang)


LEVELS = [_Padded()]
