"""The real pyleetspeak, made to depend on our draws alone."""

from dataclasses import dataclass
from typing import Any

from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.languages import get_language
from camo_datasets.engine.level import Editor, Level, Recipe
from camo_datasets.engine.private_import import private_import, seeded
from camo_datasets.engine.techniques import Random
from camo_datasets.errors import CamoError

_LONGEST_PUNCTUATED = 32  # pyleetspeak fails on a word with more slots than it has symbols.


def pyleetspeak_class(name: str) -> Any:
    """Returns one of pyleetspeak's technique classes."""
    try:
        private_import("pyleetspeak.InversionCamouflage")  # Release 0.1.0, which a plain install gives, lacks it.
        return getattr(private_import(f"pyleetspeak.{name}"), name)
    except (ImportError, FileNotFoundError):
        raise CamoError("The pyleetspeak level needs: pip install --no-deps pyleetspeak==0.3.9 Unidecode") from None


@dataclass(frozen=True)
class _Pyleetspeak:
    """The technique `name`, with the alphabet `mode` and the defaults of pyleetspeak's augmenter."""

    name: str
    mode: str = ""

    def apply(self, word: str, random: Random, lang: str) -> str:
        lang = get_language(lang).hyphenation
        seed = 1 + int(random() * 2**53)  # To pyleetspeak, 0 means unseeded.
        with seeded(random):
            if self.name == "leetspeak":
                speaker = pyleetspeak_class("LeetSpeaker")(self.mode, seed=seed, uniform_change=random() < 0.6)
                return speaker.text2leet(word)
            if self.name == "punctuation":
                options = {"hyphenate": 0.5, "uniform_change": 0.6, "word_splitting": 0.5}
                drawn = {option: random() < chance for option, chance in options.items()}
                inserter = pyleetspeak_class("PunctuationCamouflage")(seed, lang=lang, **drawn)
                if len(word) > _LONGEST_PUNCTUATED:
                    return word
                insertions = 1 + int(random() * (len(word) - 1))
                return inserter.text2punctcamo(word, insertions)
            inverter = pyleetspeak_class("InversionCamouflage")(seed)
            distance = 1 + int(random() * 3)
            is_exact = random() < 0.5
            return inverter.text2inversion(word, lang, distance, is_exact)


# This is the mix that pyleetspeak's augmenter draws by default, with its own alphabets.
_MODES = {"basic": 0.25, "covid_basic": 0.25, "intermediate": 0.2, "covid_intermediate": 0.2, "advanced": 0.1}
_MIX: list[Recipe] = [
    *((0.405 * share, [_Pyleetspeak("leetspeak", mode)]) for mode, share in _MODES.items()),
    (0.225, [_Pyleetspeak("punctuation")]),
    (0.135, [_Pyleetspeak("leetspeak", "basic"), _Pyleetspeak("punctuation")]),
    (0.135, [_Pyleetspeak("leetspeak", "covid_basic"), _Pyleetspeak("punctuation")]),
    (0.1, [_Pyleetspeak("inversion")]),
]


class _PyleetspeakLevel(Level):
    needs_extra_install = True

    def editor(self, config: CamouflageConfig) -> Editor:
        pyleetspeak_class("LeetSpeaker")  # This says what to install before any work is done.
        return super().editor(config)


LEVELS = [_PyleetspeakLevel("pyleetspeak", mix=_MIX, about="pyleetspeak's default mix")]
