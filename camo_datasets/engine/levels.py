"""The named levels, and the type for defining another."""

from collections.abc import Sequence
from dataclasses import dataclass

from camo_datasets.engine.alphabets import ADVANCED, BASIC, INTERMEDIATE, Alphabet
from camo_datasets.engine.outside import pyleetspeak_recipes
from camo_datasets.engine.techniques import Inversion, Leetspeak, Punctuation, Technique
from camo_datasets.engine.wild import WILD_RECIPES
from camo_datasets.errors import CamoError, unknown

PAPER_LEVELS = ("l1-v1", "l1-v2", "l2-v1", "l2-v2", "l3-v1", "l3-v2")
LEVELS = (*PAPER_LEVELS, "mixed", "wild", "augly", "pyleetspeak")


@dataclass(frozen=True)
class Level:
    """Each occurrence of the `top` keywords goes through `techniques` in order.

    Give `mix` instead, as (weight, techniques) pairs, to draw the techniques anew for each word.
    """

    name: str
    techniques: Sequence[Technique] = ()
    top: int = 20
    mix: Sequence[tuple[float, Sequence[Technique]]] = ()

    def __post_init__(self) -> None:
        if bool(self.techniques) == bool(self.mix):
            raise CamoError(f"The level {self.name!r} needs either techniques or mix.")
        if self.top < 1 or any(weight <= 0 for weight, _ in self.mix):
            raise CamoError(f"The level {self.name!r} needs top of at least 1, and weights above 0.")

    @property
    def recipes(self) -> Sequence[tuple[float, Sequence[Technique]]]:
        return self.mix or [(1.0, self.techniques)]


def _leetspeak(alphabet: Alphabet) -> Leetspeak:
    return Leetspeak(alphabet, change_prb=0.5, uniform=0.6)


_TECHNIQUES: dict[str, tuple[Technique, ...]] = {
    "l1": (Leetspeak(BASIC),),
    "l2": (_leetspeak(INTERMEDIATE), Punctuation()),
    "l3": (_leetspeak(ADVANCED), Punctuation(), Inversion()),
}
_OURS = [
    *(Level(name, _TECHNIQUES[name[:2]], top=5 if name.endswith("v1") else 20) for name in PAPER_LEVELS),
    Level("mixed", mix=[(0.25, (_leetspeak(BASIC),)), (0.5, _TECHNIQUES["l2"]), (0.25, _TECHNIQUES["l3"])]),
    Level("wild", mix=WILD_RECIPES, top=5),
]


def get_level(name: str) -> Level:
    """A level that works word by word, which is any but `augly`."""
    if name == "pyleetspeak":
        return Level(name, mix=pyleetspeak_recipes())
    for level in _OURS:
        if level.name == name:
            return level
    raise unknown("level", name, LEVELS)
