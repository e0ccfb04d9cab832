"""The two parts of the model that are counted, and not optimised: the glyphs' sightings, and the tokens' shapes."""

import re
from collections import Counter
from collections.abc import Iterable
from random import Random

from benchmarks import outside
from camo_datasets.engine.words import blank_links
from camo_datasets.restore.decoder import TOKEN
from camo_datasets.restore.glyphs import Sightings
from camo_datasets.restore.learning import learn_sightings
from camo_datasets.restore.shapes import REGISTERS, ShapeCounts, Shapes, trigrams
from fitting import innocents
from fitting.examples import corpus_texts

_FEWEST_SIGHTINGS = 3
_FEWEST_SHAPES = 2  # What only one token had would flatter that token in the fit that follows.


def count_sightings() -> Sightings:
    """Which glyph stood for which letter in the paper's data, and in real tweets."""
    pairs = [pair[:2] for level in outside.AUTHORS_LEVELS[:-1] for pair in outside.pairs_in(level, "fit")]
    pairs += [pair[:2] for pair in outside.pairs_in("outside/homoglyphs", "fit")]
    return tuple(seen for seen in learn_sightings(pairs, ()) if seen[2] >= _FEWEST_SIGHTINGS)


def _count(texts: Iterable[str]) -> dict[str, int]:
    shapes = Shapes({register: {} for register in REGISTERS})
    tokens = Counter(found[0] for text in texts for found in re.finditer(TOKEN, blank_links(text)))
    counts: Counter[str] = Counter()
    for token, count in tokens.items():
        for trigram in trigrams(shapes.shape(token)):
            counts[trigram] += count
    return {trigram: count for trigram, count in sorted(counts.items()) if count >= _FEWEST_SHAPES}


def count_shapes(seed: int = 1) -> ShapeCounts:
    random = Random(seed)
    ordinary = outside.ordinary_in("fit")
    code = ordinary.pop("code") + [innocents.code(random) for _ in range(2_000)]
    prose = [text for texts in ordinary.values() for text in texts] + random.sample(corpus_texts(), 4_000)
    prose += [innocents.prose(random) for _ in range(1_000)]
    identifiers = [innocents.identifier(random) for _ in range(8_000)]
    return {"prose": _count(prose), "code": _count(code), "identifier": _count(identifiers)}
