"""Hardens a model with CamoTrainer, scores it and loads it again: python examples/camo_trainer.py [MODEL]"""

import sys

from datasets import load_dataset

from camo_datasets.trainers import CamoConfig, CamoTrainer, load_classifier


def main(name: str = "google/bert_uncased_L-2_H-128_A-2") -> None:
    data = load_dataset("camo", "demo-original")
    config = CamoConfig("runs/hardened", regime="robust", learning_rate=1e-3, per_device_train_batch_size=32)
    trainer = CamoTrainer(name, config, train_dataset=data["train"], eval_dataset=data["validation"])
    trainer.train()
    report = trainer.sweep(data["test"])
    print(f"F1 {report.f1['original']:.3f} on plain text, {report.f1['l3-v2-p100']:.3f} on l3-v2")
    trainer.save_model()
    print(load_classifier("runs/hardened")(["what a p4th3t1c l0s3r"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
