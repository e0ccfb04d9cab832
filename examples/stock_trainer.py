"""Dynamic camouflage with the stock Trainer: python examples/stock_trainer.py [MODEL]"""

import sys
from functools import partial
from typing import Any

from datasets import load_dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments

from camo_datasets import DynamicCamouflage


def tokenize(tokenizer: Any, batch: dict[str, list[Any]]) -> dict[str, Any]:
    return {**tokenizer(batch["text"], truncation=True, max_length=512), "labels": batch["label"]}


def main(name: str = "google/bert_uncased_L-2_H-128_A-2") -> Trainer:
    tokenizer = AutoTokenizer.from_pretrained(name)
    train = load_dataset("camo", "demo-original", split="train")
    dynamic = DynamicCamouflage("mixed", percent=75, seed=0, then=partial(tokenize, tokenizer))
    train.set_transform(dynamic)
    trainer = Trainer(
        AutoModelForSequenceClassification.from_pretrained(name, num_labels=2),
        TrainingArguments(
            "runs/stock-trainer",
            num_train_epochs=2,
            learning_rate=5e-4,
            per_device_train_batch_size=32,
            remove_unused_columns=False,  # Otherwise the text is gone before the transform sees it.
        ),
        train_dataset=train,
        processing_class=tokenizer,
        callbacks=[dynamic.callback()],  # This tells the transform the epoch.
    )
    trainer.train()
    return trainer


if __name__ == "__main__":
    main(*sys.argv[1:])
