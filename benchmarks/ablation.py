"""Which parts of the robust regime earn their place, on OffensEval's validation rows. The test split isn't read.

python -m benchmarks.ablation
"""

import argparse
import tempfile
from dataclasses import replace

from camo_datasets import audit
from camo_datasets.data.loading import load_corpus
from camo_datasets.trainers import CamoConfig, CamoTrainer, load_classifier

VARIANTS = {
    "dynamic-75": {"regime": "dynamic-75"},
    "restored only": {"regime": "robust", "raw_share": 0},
    "half raw": {"regime": "robust", "raw_share": 0.5},
    "quarter raw": {"regime": "robust", "raw_share": 0.25},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google/bert_uncased_L-2_H-128_A-2")
    parser.add_argument("--learning-rate", type=float, default=3e-4)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    options = parser.parse_args()
    corpus = load_corpus("offenseval")
    train = replace(corpus, splits={"train": corpus.splits["train"]})
    recipe = {"num_train_epochs": 2, "per_device_train_batch_size": 32, "warmup_steps": 0.1, "weight_decay": 0.01}
    recipe |= {"learning_rate": options.learning_rate, "seed": options.seed, "save_strategy": "no"}
    scoring = {"split": "validation", "levels": ["l3-v2", "wild"]}
    print("| variant | plain | l3-v2 | wild | l3-v2, no restorer | attack's success |\n|---|---|---|---|---|---|")
    for name in options.variants:
        with tempfile.TemporaryDirectory() as folder:
            config = CamoConfig(folder, **recipe, **VARIANTS[name], logging_strategy="no")
            trainer = CamoTrainer(options.model, config, train_dataset=train)
            trainer.train()
            trainer.save_model()
            classifier = load_classifier(folder)
        report = audit(classifier, "offenseval", attack="guided", **scoring)
        classifier.restorer = None
        bare = audit(classifier, "offenseval", **scoring)
        f1 = [report.f1["original"], report.f1["l3-v2-p100"], report.f1["wild-p100"], bare.f1["l3-v2-p100"]]
        assert report.attack
        print(f"| {name} | {' | '.join(f'{x:.3f}' for x in f1)} | {report.attack['success_rate']:.1%} |", flush=True)


if __name__ == "__main__":
    main()
