"""Which parts of the robust regime earn their place, on OffensEval's validation rows. The test split isn't read.

python -m benchmarks.ablation
"""

import argparse
import sys
import tempfile
from contextlib import redirect_stdout
from typing import Any

from benchmarks.hardening import train
from camo_datasets import Guard, audit
from camo_datasets.data.loading import load_corpus
from camo_datasets.trainers import load_classifier

VARIANTS: dict[str, dict[str, Any]] = {
    "dynamic-75": {"regime": "dynamic-75"},
    "robust": {"regime": "robust"},
    "no worst disguise": {"regime": "robust", "disguises": 0},
    "no raw rows": {"regime": "robust", "raw_share": 0},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google/bert_uncased_L-2_H-128_A-2")
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    validation = load_corpus("offenseval").splits["validation"]
    harmless = validation.keep(validation.labels == 0).texts()
    print("| variant | plain F1 | l3-v2, bare | attack, bare | attack, guarded | newly flagged on l3-v2, guarded |")
    for name in options.variants:
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            train(options.model, folder, learning_rate=options.learning_rate, **VARIANTS[name])
            classifier = load_classifier(folder)
        scoring = {"split": "validation", "levels": "l3-v2"}
        guarded = audit(Guard(classifier, "OFF").calibrate(harmless), "offenseval", **scoring)
        bare = guarded.bare
        assert bare and bare.attack and guarded.attack
        f1 = [bare.f1["original"], bare.f1["l3-v2-p100"]]
        shares = [bare.attack.search_rate, guarded.attack.search_rate, guarded.false_alarms["l3-v2-p100"]]
        print("|", " | ".join([name, *map("{:.3f}".format, f1), *map("{:.1%}".format, shares)]), "|", flush=True)


if __name__ == "__main__":
    main()
