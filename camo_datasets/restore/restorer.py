"""The restorer's public face: its settings, what it has learnt, and its file."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, FrozenInstanceError, dataclass, field, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from camo_datasets.checks import as_list, check_option, check_text, check_texts
from camo_datasets.engine.edits import Rewrite, apply_edits
from camo_datasets.engine.languages import check_language, is_other_word
from camo_datasets.engine.spellings import word_pairs
from camo_datasets.errors import CamoError, flag, unknown
from camo_datasets.files import PathLike, atomic_write, stored_json
from camo_datasets.restore.decoder import TOKEN, Decoder
from camo_datasets.restore.glyphs import Glyphs, Sightings, load_sightings
from camo_datasets.restore.learning import learn_sightings, learn_words
from camo_datasets.restore.lexicon import Lexicon, Vocabulary, normalize, public_words
from camo_datasets.restore.reading import (
    Analysis,
    CostedReading,
    Doubt,
    analyse,
    explain,
    find_doubts,
    find_edits,
    find_suspicion,
)
from camo_datasets.restore.settings import SETTINGS, Effort
from camo_datasets.restore.shapes import Shapes, load_shape_counts
from camo_datasets.restore.tokens import TokenReader
from camo_datasets.restore.weights import load_weights

RESTORER_FILE = "restorer.json"
_FORMAT = 2  # It adds `prefer` and `spellings`. A restorer with neither is still written as 1.


@dataclass(unsafe_hash=True)
class Restorer:
    """Turns camouflaged words back into plain ones, and leaves all else as it is.

    Args:
        lang: The language of the texts.
        prefer: Your own terms, such as a blocklist or a domain's words and phrases. Doubtful spellings lean to them.
        alphabets: False withholds every generator's alphabet, which leaves Unicode's data and the commonest leetspeak.
        vocabulary: What `learn` found: words, each with the number of texts that have it.
        sightings: What `learn_glyphs` found: glyphs, each with its letter and its count.
        spellings: What `learn_spellings` was given: spellings, each with its word.
    """

    lang: str = "en"
    _: KW_ONLY
    prefer: Sequence[str] = field(default=(), repr=False)
    alphabets: bool = True
    vocabulary: Vocabulary = field(default=(), repr=False)
    sightings: Sightings = field(default=(), repr=False)
    spellings: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        check_language(self.lang)
        vars(self)["alphabets"] = check_option("alphabets", self.alphabets, bool)
        vars(self)["prefer"] = tuple(as_list(check_option("prefer", self.prefer, str | Sequence[str] | None)))

    def __setattr__(self, name: str, value: object) -> None:
        """It is frozen, except that scikit-learn may note things of its own on a pipeline's steps."""
        if name in self.__dataclass_fields__ and name in vars(self):
            raise FrozenInstanceError(f"cannot assign to field {name!r}")
        super().__setattr__(name, value)

    def __call__(self, text: str) -> Rewrite:
        """The likeliest reading, with its edits."""
        edits = find_edits(check_text(text), self._decoder)
        return Rewrite(apply_edits(text, edits), edits)

    def batch(self, texts: Iterable[str]) -> list[Rewrite]:
        return [self(text) for text in check_texts(texts)]

    def readings(self, text: str) -> list[Doubt]:
        """Each doubtful span, with its likeliest readings and their probabilities."""
        return find_doubts(check_text(text), self._thorough_decoder)

    def analyse(self, text: str) -> Analysis:
        """As `readings`, but with the whole-text tricks undone first, so that each word's readings stay apart."""
        return analyse(check_text(text), self._thorough_decoder)

    def explain(self, token: str) -> list[CostedReading]:
        """A token's rival explanations, the cheapest first, before the text's style and context have had their say.

        Args:
            token: One word as it was written, with any punctuation around it. Its letters may be spaced out.
        """
        if not re.fullmatch(TOKEN, check_text(token)):
            raise CamoError(
                f"explain takes one token, such as '1d10t', and not {token[:40]!r}. Use readings for a text."
            )
        return explain(token, self._thorough_decoder)

    def suspicion(self, texts: Iterable[str]) -> list[float]:
        """For each text, the probability that it is disguised on purpose, and not just mistyped, slang or code."""
        return [find_suspicion(text, self._decoder) for text in check_texts(texts)]

    def frequency(self, word: str) -> float:
        """The share of ordinary text that is this word, as far as the restorer knows. 0 if it doesn't know the word."""
        cost = self._decoder.lexicon.costs.get(normalize(word))
        return 0.0 if cost is None else 10**-cost

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """For a scikit-learn pipeline. It learns nothing: call `learn` for that."""
        return self

    def transform(self, X: Iterable[str]) -> list[str]:
        """Each text restored, as a step in a scikit-learn pipeline."""
        return restored(check_texts(X), self)

    def fit_transform(self, X: Iterable[str], y: object = None) -> list[str]:
        """The same as `transform`, since `fit` learns nothing."""
        return self.transform(X)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments that make an equal restorer."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Changes the arguments in place, as scikit-learn's searches require. They do that to a copy of their own."""
        if unknown_names := params.keys() - self.get_params().keys():
            raise unknown("parameter", min(unknown_names), list(self.get_params()))
        checked = replace(self, **params)
        vars(self).pop("_decoder", None)
        vars(self).pop("_thorough_decoder", None)
        vars(self).update(checked.get_params())
        return self

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> Any:
        """The name of the one column of texts, which restoring leaves as it is."""
        import numpy as np

        return np.asarray(["text"] if input_features is None else input_features, dtype=object)

    def __sklearn_clone__(self) -> Self:
        return replace(self)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(two_d_array=False, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags([]), requires_fit=False, input_tags=inputs)

    def learn(self, texts: Iterable[str]) -> "Restorer":
        """A restorer that also knows the words found in at least three of these texts."""
        return replace(self, vocabulary=learn_words(check_texts(texts), self._decoder, self.vocabulary))

    def learn_glyphs(self, pairs: Iterable[tuple[str, str]]) -> "Restorer":
        """A restorer that also knows the glyphs in these (plain, camouflaged) pairs of texts."""
        return replace(self, sightings=learn_sightings(_check_pairs(pairs), self.sightings))

    def learn_spellings(self, pairs: Iterable[tuple[str, str]]) -> "Restorer":
        """A restorer that reads each of these spellings as its word, unless the spelling is a common word itself.

        Args:
            pairs: Each is a word and its spelling, or a plain text and its disguised version.
        """
        found = {
            spelling.lower(): normalize(word) for pair in _check_pairs(pairs) for word, spelling in word_pairs(*pair)
        }
        kept = {
            spelling: word for spelling, word in found.items() if word and not is_other_word(word, spelling, self.lang)
        }
        return replace(self, spellings=tuple(sorted((dict(self.spellings) | kept).items())))

    def without_private_words(self) -> "Restorer":
        """A restorer that has forgotten its spellings, and all else that could be a word and isn't in public lists."""
        public = public_words(self.lang)
        vocabulary = tuple((word, count) for word, count in self.vocabulary if word in public)
        sightings = tuple(seen for seen in self.sightings if sum(map(str.isalpha, seen[0])) < 3 or seen[0] in public)
        prefer = [term for term in self.prefer if term.lower() in public]
        return replace(self, vocabulary=vocabulary, sightings=sightings, prefer=prefer, spellings=())

    def to_dict(self) -> dict[str, Any]:
        """The contents of `restorer.json`."""
        return {
            "format": _FORMAT if self.prefer or self.spellings else 1,
            **self.get_params(),
            "vocabulary": dict(self.vocabulary),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict()) + "\n"

    def save(self, folder: PathLike) -> None:
        """Write `restorer.json` in the folder."""
        with atomic_write(Path(folder, RESTORER_FILE)) as draft:
            draft.write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: PathLike) -> "Restorer":
        path = Path(folder, RESTORER_FILE)
        advice = "Write it again with Restorer.save"
        with stored_json(path, path, newest=_FORMAT, advice=advice, key="format") as state:
            return cls.from_dict(state)

    @classmethod
    def from_dict(cls, state: dict[str, Any]) -> "Restorer":
        return cls(
            state["lang"],
            prefer=state.get("prefer", ()),
            alphabets=bool(state["alphabets"]),
            vocabulary=tuple((word, _count(count)) for word, count in state["vocabulary"].items()),
            sightings=tuple((str(glyph), str(letter), _count(count)) for glyph, letter, count in state["sightings"]),
            spellings=tuple((str(spelling), str(word)) for spelling, word in state.get("spellings", ())),
        )

    def __getstate__(self) -> dict[str, Any]:
        return self.get_params()

    @cached_property
    def _decoder(self) -> Decoder:
        return _shared_decoder(replace(self), SETTINGS.quick)  # `set_params` must not change the cache's key.

    @cached_property
    def _thorough_decoder(self) -> Decoder:
        return _shared_decoder(replace(self), SETTINGS.thorough)


def restorer_in(lang: str | None, given: Restorer | None) -> Restorer:
    """The given restorer, unless it is for another language than the user has named, or else a new one."""
    restorer = given or Restorer(lang or "en")
    if lang and lang != restorer.lang:
        raise CamoError(f"The restorer is for {restorer.lang!r}, and {flag('lang')} is {lang!r}.")
    return restorer


def restored(texts: Sequence[str], restorer: Restorer | None) -> list[str]:
    """What a model behind this restorer, or behind none, is given."""
    return [rewrite.text for rewrite in restorer.batch(texts)] if restorer else list(texts)


@lru_cache(maxsize=2)
def _shared_lexicon(lang: str, vocabulary: Vocabulary, prefer: tuple[str, ...]) -> Lexicon:
    return Lexicon(lang, vocabulary, prefer, load_weights())


@lru_cache(maxsize=4)
def _shared_decoder(restorer: Restorer, effort: Effort) -> Decoder:
    """Equal restorers, such as the copies that a worker unpickles, share their word lists and caches."""
    lexicon = _shared_lexicon(restorer.lang, restorer.vocabulary, restorer.prefer)
    shipped = load_sightings() if restorer.alphabets else ()
    glyphs = Glyphs(lexicon, restorer.alphabets, shipped + restorer.sightings)
    shapes = Shapes(load_shape_counts(), lexicon.language.script)
    return Decoder(TokenReader(lexicon, glyphs, shapes, effort, dict(restorer.spellings)))


def _check_pairs(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    checked = []
    for row, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise CamoError(f"Row {row} must be a pair of texts: (plain, camouflaged).")
        checked.append((check_text(pair[0], row), check_text(pair[1], row)))
    return checked


def _count(value: object) -> int:
    if not isinstance(value, int) or value < 1:
        raise ValueError(f"{value!r} is not a count")
    return value
