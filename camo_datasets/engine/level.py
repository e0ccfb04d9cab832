"""What a level is, and the usual kind: one that rewrites a text's keywords one by one."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Protocol, runtime_checkable

from camo_datasets.checks import check_positive
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.edits import Edit
from camo_datasets.engine.keywords import Chooser, make_chooser
from camo_datasets.engine.techniques import Random, Technique
from camo_datasets.errors import CamoError

# An editor finds a text's edits, in order. All its chance must come from the `Random` that it is given.
Editor = Callable[[str, Random], list[Edit]]
# A recipe says how often it is drawn, and which techniques to apply in order.
Recipe = tuple[float, Sequence[Technique]]
# These are a recipe's techniques, each as its name and its `apply` method.
_Steps = Sequence[tuple[str, Callable[[str, Random, str], str]]]


@runtime_checkable
class AnyLevel(Protocol):
    """A named way to camouflage a text. Subclass it to get the defaults."""

    name: str
    about: str = ""  # This is one line for cards and reports.
    needs_extra_install: bool = False  # If so, `build` leaves it out unless asked.
    held_out: bool = False  # It stands for an unseen attack, so no model may be trained on it.

    @property
    def tricks(self) -> Sequence[Sequence[Technique]]:
        """Says what an attack may do to one word in this level's style. Each is techniques to apply in order."""
        return ()

    @property
    def phrase_tricks(self) -> Sequence[Sequence[Technique]]:
        """Says what an attack may do to several neighbouring words at once."""
        return ()

    @property
    def text_tricks(self) -> Sequence[Editor]:
        """Says what an attack may add around a whole text. It tries each once, after respelling has failed."""
        return ()

    def editor(self, config: CamouflageConfig) -> Editor:
        """Returns the level with these settings. The result must be picklable."""


@dataclass(frozen=True)
class Level(AnyLevel):
    """A level that works word by word.

    Args:
        name: Names its tests and configs.
        techniques: Applied in order to each occurrence of a keyword.
        top: The number of keywords.
        mix: In place of `techniques`, (weight, techniques) pairs, of which one is drawn for each word.
        about: One line for cards and reports.
        held_out: It stands for an unseen attack, so no model may be trained on it.
    """

    name: str
    techniques: Sequence[Technique] = ()
    top: int = 20
    mix: Sequence[Recipe] = ()
    about: str = ""
    held_out: bool = False

    def __post_init__(self) -> None:
        if bool(self.techniques) == bool(self.mix):
            raise CamoError(f"The level {self.name!r} needs either techniques or mix.")
        if not all(hasattr(one, "apply") for _, techniques in self.recipes for one in techniques):
            raise CamoError("A technique is an object with a name and an apply(word, random, lang) method.")
        check_positive(top=self.top, mix=min(weight for weight, _ in self.recipes))

    @property
    def recipes(self) -> Sequence[Recipe]:
        return self.mix or [(1.0, self.techniques)]

    @property
    def tricks(self) -> Sequence[Sequence[Technique]]:
        """An attack may use each recipe, and each of its techniques alone."""
        whole = [techniques for _, techniques in self.recipes]
        return whole + [[one] for techniques in whole if len(techniques) > 1 for one in techniques]

    def editor(self, config: CamouflageConfig) -> Editor:
        *sums, total = accumulate(weight for weight, _ in self.recipes)
        bounds = [part / total for part in sums]
        recipes = [[(one.name, one.apply) for one in techniques] for _, techniques in self.recipes]
        return partial(_edit_words, make_chooser(config, self.top), recipes, bounds, config.lang)


def _edit_words(
    choose: Chooser, recipes: Sequence[_Steps], bounds: list[float], lang: str, text: str, random: Random
) -> list[Edit]:
    """Rewrites each chosen word by one recipe. A draw picks the recipe, and `bounds` divide the draws among them."""
    edits = []
    for start, end, plain in choose(text, random):
        steps = recipes[bisect(bounds, random())] if bounds else recipes[0]
        word = plain
        used = ""
        for name, apply in steps:
            rewritten = apply(word, random, lang)
            if rewritten != word:
                word = rewritten
                used = f"{used}+{name}" if used else name
        if word != plain:
            edits.append(Edit(start, end, word, used))
    return edits
