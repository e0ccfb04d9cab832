"""Camouflages and restores on Ray Data, with the rows of a local run: python examples/ray_data.py

It needs `pip install "ray[data]"`, and camo installed on every node.
"""

from typing import Any

import ray

from camo_datasets import Camouflager, Restorer


class Rewriter:
    def __init__(self) -> None:
        self.camouflager, self.restorer = Camouflager("l3-v2", seed=0), Restorer()

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        # With the row's own number as its key, it doesn't matter how Ray cuts the batches.
        hidden = [result.text for result in self.camouflager.batch(batch["text"], keys=batch["row"])]
        return batch | {"camouflaged": hidden, "restored": [result.text for result in self.restorer.batch(hidden)]}


def rewrite(texts: list[str]) -> list[dict[str, Any]]:
    rows = ray.data.from_items([{"row": row, "text": text} for row, text in enumerate(texts)], override_num_blocks=4)
    rewritten = rows.map_batches(Rewriter, batch_size=32, compute=ray.data.ActorPoolStrategy(size=2))
    return sorted(rewritten.take_all(), key=lambda row: row["row"])


if __name__ == "__main__":
    print(*rewrite(["what a pathetic excuse", "thanks for the lovely recipe"] * 2), sep="\n")
