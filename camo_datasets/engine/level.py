"""What a level is, and the usual kind: one that rewrites a text's keywords one by one."""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, Protocol, runtime_checkable

from camo_datasets.checks import check_positive
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.edits import Edit
from camo_datasets.engine.keywords import Chooser, make_chooser
from camo_datasets.engine.techniques import Random, Technique
from camo_datasets.errors import CamoError

# Finds a text's edits, in order. All its chance must come from the `Random` that it is given.
Editor = Callable[[str, Random], list[Edit]]
Recipe = tuple[float, Sequence[Technique]]  # How often it is drawn, and the techniques to apply in order.


@runtime_checkable
class AnyLevel(Protocol):
    """A named way to camouflage a text. Subclass it to get the defaults."""

    name: str
    about: str = ""  # One line for cards and reports.
    needs_extra_install: bool = False  # If so, `build` leaves it out unless asked.
    held_out: bool = False  # It stands for an unseen attack, so no model may be trained on it.

    @property
    def tricks(self) -> Sequence[Sequence[Technique]]:
        """What an attack may do to one word in this level's style. Each is techniques to apply in order."""
        return ()

    @property
    def phrase_tricks(self) -> Sequence[Sequence[Technique]]:
        """Likewise, what it may do to several neighbouring words at once."""
        return ()

    @property
    def text_tricks(self) -> Sequence[Editor]:
        """What it may add around a whole text. It tries each once, after respelling has failed."""
        return ()

    def editor(self, config: CamouflageConfig) -> Editor:
        """The level with these settings. The result must be picklable."""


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
        """Each recipe, and each of its techniques alone."""
        whole = [techniques for _, techniques in self.recipes]
        return whole + [[one] for techniques in whole if len(techniques) > 1 for one in techniques]

    def editor(self, config: CamouflageConfig) -> Editor:
        *sums, total = accumulate(weight for weight, _ in self.recipes)
        recipes = [[(one.name, one.apply) for one in techniques] for _, techniques in self.recipes]
        return partial(
            self._edit, make_chooser(config, self.top), recipes, [part / total for part in sums], config.lang
        )

    @staticmethod
    def _edit(choose: Chooser, recipes: Any, bounds: list[float], lang: str, text: str, random: Random) -> list[Edit]:
        edits = []
        for start, end, plain in choose(text, random):
            word, used = plain, ""
            for name, apply in recipes[bisect(bounds, random()) if bounds else 0]:
                if (rewritten := apply(word, random, lang)) != word:
                    word, used = rewritten, f"{used}+{name}" if used else name
            if word != plain:
                edits.append(Edit(start, end, word, used))
        return edits
