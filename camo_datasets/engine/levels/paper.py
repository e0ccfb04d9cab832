"""The paper's three levels, each on 5 keywords (v1) and on 20 (v2), and the mix that it trains on."""

from camo_datasets.engine.alphabets import ADVANCED, BASIC, INTERMEDIATE
from camo_datasets.engine.level import Level
from camo_datasets.engine.techniques import Inversion, Leetspeak, Punctuation, Technique

_BASIC = Leetspeak(BASIC, change_prb=0.5, uniform=0.6)
_INTERMEDIATE = Leetspeak(INTERMEDIATE, change_prb=0.5, uniform=0.6)
_ADVANCED = Leetspeak(ADVANCED, change_prb=0.5, uniform=0.6)
_LEVEL_2: list[Technique] = [_INTERMEDIATE, Punctuation()]
_LEVEL_3: list[Technique] = [_ADVANCED, Punctuation(), Inversion()]


def _both_versions(name: str, techniques: list[Technique], about: str) -> list[Level]:
    tops = {"v1": 5, "v2": 20}
    return [
        Level(f"{name}-{version}", techniques, top, about=f"{about}, on up to {top} keywords")
        for version, top in tops.items()
    ]


LEVELS = [
    *_both_versions("l1", [Leetspeak(BASIC)], "Basic leetspeak"),
    *_both_versions("l2", _LEVEL_2, "Intermediate leetspeak and punctuation"),
    *_both_versions("l3", _LEVEL_3, "Advanced leetspeak, punctuation and swapped syllables"),
    Level("mixed", mix=[(0.25, [_BASIC]), (0.5, _LEVEL_2), (0.25, _LEVEL_3)], about="Level 1, 2 or 3 for each word"),
]
