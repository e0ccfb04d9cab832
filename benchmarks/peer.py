"""The paper's pipeline from pyleetspeak's classes and yake 0.4.8, used as its augmenter uses them.

It is given our alphabets, since the release lacks the paper's.
"""

import random
import re
import warnings

import yake

from camo_datasets.engine import Leetspeak, Punctuation
from camo_datasets.engine.levels import get_level
from camo_datasets.engine.levels.pyleetspeak import pyleetspeak_class
from camo_datasets.engine.techniques import Technique


def _apply(technique: Technique, word: str) -> str:
    if isinstance(technique, Leetspeak):
        speaker = pyleetspeak_class("LeetSpeaker")(
            mode=None,
            change_prb=technique.change_prb,
            change_frq=technique.change_frq,
            user_changes=dict(technique.alphabet),
            uniform_change=random.random() < technique.uniform,
        )
        return speaker.text2leet(word)
    if isinstance(technique, Punctuation):
        draws = [random.random() < chance for chance in (technique.uniform, technique.hyphenate, technique.fill_all)]
        inserter = pyleetspeak_class("PunctuationCamouflage")(None, *draws, lang="en")
        return inserter.text2punctcamo(word, random.randrange(1, len(word))) if 1 < len(word) <= 32 else word
    inverter = pyleetspeak_class("InversionCamouflage")()
    return inverter.text2inversion(word, "en", random.randrange(1, 4), random.random() < 0.5)


def camouflage(texts: list[str], level_name: str) -> list[str]:
    level = get_level(level_name)
    extractor = yake.KeywordExtractor(lan="en", n=1, top=level.top)

    def disguise(match: re.Match[str]) -> str:
        word = match[0]
        for technique in level.techniques:
            word = _apply(technique, word)
        return word

    results = []
    with warnings.catch_warnings(action="ignore"):
        for text in texts:
            keywords = [re.escape(word) for word, _ in extractor.extract_keywords(text) if len(word) > 1]
            results.append(re.sub(rf"\b(?:{'|'.join(keywords)})\b", disguise, text, flags=re.I) if keywords else text)
    return results
