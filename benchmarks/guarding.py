"""The guard's own time and calls."""

import statistics

from benchmarks.harness import GUARD_WARM_UP, row, timed
from camo_datasets import Guard
from camo_datasets.data.loading import load_corpus


def guard() -> None:
    """With a model that takes no time and flags nothing, which is when the guard asks most."""
    asked: list[str] = []

    def model(texts: list[str]) -> list[float]:
        asked.extend(texts)
        return [0.1] * len(texts)

    splits, own = load_corpus("offenseval").splits, Guard(model)
    own(GUARD_WARM_UP)
    for split, case in (("test", "with empty caches"), ("validation", "after those and 11,886 more")):
        texts = splits[split].texts()
        own.batch(splits["train"].texts() if split == "validation" else [])
        asked.clear()
        seconds = [timed(lambda text=text: own(text))[0] for text in texts]
        times = f"median {1e3 * statistics.median(seconds):.2f} ms, mean {1e3 * statistics.mean(seconds):.2f} ms"
        row(f"The guard's own time for a {split} tweet, {case}", times, f"{len(asked) / len(texts):.2f} calls", "")
