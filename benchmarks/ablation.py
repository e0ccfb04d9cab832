"""Which parts of the robust regime earn their place, on OffensEval's validation rows. The test split isn't read.

python -m benchmarks.ablation
"""

import argparse
import tempfile
from dataclasses import replace

from camo_datasets import Guard, audit
from camo_datasets.data.loading import load_corpus
from camo_datasets.trainers import CamoConfig, CamoTrainer, load_classifier

VARIANTS = {
    "dynamic-75": {"regime": "dynamic-75"},
    "robust": {"regime": "robust"},
    "no worst disguise": {"regime": "robust", "disguises": 0},
    "no raw rows": {"regime": "robust", "raw_share": 0},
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
    validation = corpus.splits["validation"]
    harmless = validation.keep(validation.labels == 0).texts()
    recipe = {"num_train_epochs": 2, "per_device_train_batch_size": 32, "warmup_steps": 0.1, "weight_decay": 0.01}
    recipe |= {"learning_rate": options.learning_rate, "seed": options.seed, "save_strategy": "no"}
    print("| variant | plain F1 | l3-v2, bare | attack, bare | attack, guarded | newly flagged on l3-v2, guarded |")
    for name in options.variants:
        with tempfile.TemporaryDirectory() as folder:
            config = CamoConfig(folder, **recipe, **VARIANTS[name], logging_strategy="no", disable_tqdm=True)
            trainer = CamoTrainer(options.model, config, train_dataset=train)
            trainer.train()
            trainer.save_model()
            classifier = load_classifier(folder)
        scoring = {"split": "validation", "levels": "l3-v2"}
        guarded = audit(Guard(classifier, "OFF").calibrate(harmless), "offenseval", **scoring)
        bare = guarded.unrestored
        assert bare and bare.attack and guarded.attack
        f1 = [bare.f1["original"], bare.f1["l3-v2-p100"]]
        shares = [bare.attack["search_rate"], guarded.attack["search_rate"], guarded.false_alarms["l3-v2-p100"]]
        print("|", " | ".join([name, *map("{:.3f}".format, f1), *map("{:.1%}".format, shares)]), "|", flush=True)


if __name__ == "__main__":
    main()
