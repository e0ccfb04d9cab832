"""Camouflages, restores and scans on Ray Data, with the results of a local run: python examples/ray_data.py

It needs `pip install "ray[data]"`, and camo installed on every node.
"""

import pickle
from typing import Any

import ray

from camo_datasets import Camouflager, Restorer
from camo_datasets.scanning import Message, Summary, examine, merge


class Rewriter:
    def __init__(self) -> None:
        self.camouflager = Camouflager("l3-v2", seed=0)
        self.restorer = Restorer()

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        # With the row's own number as its key, it doesn't matter how Ray cuts the batches.
        hidden = [result.text for result in self.camouflager.batch(batch["text"], keys=batch["row"])]
        return batch | {"camouflaged": hidden, "restored": [result.text for result in self.restorer.batch(hidden)]}


def rewrite(texts: list[str]) -> list[dict[str, Any]]:
    rows = ray.data.from_items([{"row": row, "text": text} for row, text in enumerate(texts)], override_num_blocks=4)
    rewritten = rows.map_batches(Rewriter, batch_size=32, compute=ray.data.ActorPoolStrategy(size=2))
    return sorted(rewritten.take_all(), key=lambda row: row["row"])


def examine_batch(batch: dict[str, Any]) -> dict[str, list[bytes]]:
    return {"part": [pickle.dumps(examine([Message(str(text)) for text in batch["text"]]))]}


def scan(texts: list[str]) -> Summary:
    """Each batch is examined where it lies, and only what was found in it comes back."""
    rows = ray.data.from_items([{"text": text} for text in texts], override_num_blocks=4)
    parts = rows.map_batches(examine_batch, batch_size=32)
    return merge(pickle.loads(row["part"]) for row in parts.iter_rows())


if __name__ == "__main__":
    rewritten = rewrite(["what a pathetic excuse", "thanks for the lovely recipe"] * 2)
    print(*rewritten, scan([row["camouflaged"] for row in rewritten]).words, sep="\n")
