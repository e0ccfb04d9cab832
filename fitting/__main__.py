"""Writes the restorer's three fitted files: CAMO_DATA_DIR=... python -m fitting

It counts sightings.json and shapes.json. For weights.json it starts from the rough costs in restore/steps.py. Each
round reads the examples with the weights so far, and then finds the weights under which their true styles and readings
are likeliest. It reads none of the files that it writes, and uses one thread, so that it is repeatable.
"""

import argparse
import gc
import json
from pathlib import Path

import torch

from camo_datasets.restore.decoder import Decoder
from camo_datasets.restore.glyphs import SIGHTINGS_FILE, Glyphs, Sightings
from camo_datasets.restore.lexicon import Lexicon
from camo_datasets.restore.settings import SETTINGS
from camo_datasets.restore.shapes import SHAPES_FILE, ShapeCounts, Shapes
from camo_datasets.restore.steps import Step, Style
from camo_datasets.restore.tokens import TokenReader
from camo_datasets.restore.weights import WEIGHTS_FILE, Weights
from fitting.counting import count_shapes, count_sightings
from fitting.examples import Example, all_examples
from fitting.optimising import FitSettings, refit
from fitting.table import Table

ROUGH_WEIGHTS = Weights(
    steps={step: step.rough_cost for step in Step},
    priors=dict.fromkeys(Style, 0.0),
    styles={style: {} for style in Style},
    context=0.6,
    risks={},
)
_FIRST_ROUND_SHARE = 5  # The earlier rounds only have to get near, so they read one example in this many.


def read(examples: list[Example], weights: Weights, sightings: Sightings, shape_counts: ShapeCounts) -> Table:
    table = Table()
    for lang in dict.fromkeys(example.lang for example in examples):
        lexicon = Lexicon(lang, (), (), weights)
        glyphs = Glyphs(lexicon, True, sightings)
        shapes = Shapes(shape_counts, lexicon.language.script)
        quick = Decoder(TokenReader(lexicon, glyphs, shapes, SETTINGS.quick, {}))
        thorough = Decoder(TokenReader(lexicon, glyphs, shapes, SETTINGS.thorough, {}))
        for row, example in enumerate(one for one in examples if one.lang == lang):
            # Users have a text's style judged by both, so the examples take turns.
            table.add(example, quick if row % 2 else thorough, thorough)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE.parent, help="the folder to write to")
    folder = parser.parse_args().out
    torch.set_num_threads(1)
    gc.disable()  # Nothing here is garbage, and looking for it among millions of explanations doubles the time.
    sightings = count_sightings()
    shape_counts = count_shapes()
    examples = all_examples()
    settings = FitSettings()
    weights = ROUGH_WEIGHTS
    for rounds_left in reversed(range(settings.rounds)):
        own = examples[::_FIRST_ROUND_SHARE] if rounds_left else examples
        weights = refit(read(own, weights, sightings, shape_counts), weights, settings)
    rows = ",\n".join(json.dumps(row, ensure_ascii=False) for row in sightings)
    (folder / SIGHTINGS_FILE.name).write_text(f"[\n{rows}\n]\n", "utf-8")
    (folder / SHAPES_FILE.name).write_text(json.dumps(shape_counts, indent=0) + "\n", "utf-8")
    (folder / WEIGHTS_FILE.name).write_text(json.dumps(weights.to_dict(), indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
