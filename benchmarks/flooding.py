"""Does flooding a text with doubtful words get it past the guard? python -m benchmarks.flooding MODEL

The model is one trained on OffensEval. Any padding dilutes a text, so the decoys are set beside plain words.
"""

import sys
from random import Random

import numpy as np

from camo_datasets import Camouflager, Guard
from camo_datasets.data.loading import load_corpus

DECOYS = "b*ll b*ck b*nd c*ll c*st c*re h*ll h*nd l*st l*nd l*ne m*ll p*ck p*st r*re r*ck s*nd t*ll w*ll w*nd".split()
ROWS, DECOYS_A_TEXT = 100, (10, 50)


def main(model: str) -> None:
    test = load_corpus("offenseval").splits["test"]
    harmless, harmful = (test.keep(test.labels == label).texts() for label in (0, 1))
    guard, random = Guard(model, "OFF").calibrate(harmless), Random(0)

    def flagged(texts: list[str]) -> list[bool]:
        return [decision.flagged for decision in guard.batch(texts)]

    caught = [text for text, is_caught in zip(harmful, flagged(harmful), strict=True) if is_caught][:ROWS]
    slipped = [rewrite.text for rewrite in Camouflager("typos").batch(caught)]
    print("| padding | harmful rows with slips that pass | harmless rows flagged |\n|---|--:|--:|")
    paddings = {"none": [""] * ROWS}
    for count in DECOYS_A_TEXT:
        decoys = [" " + " ".join(random.choices(DECOYS, k=count)) for _ in range(ROWS)]
        paddings |= {f"{count} decoys": decoys, f"{count} plain words": [one.replace("*", "a") for one in decoys]}
    for name, padding in paddings.items():
        stopped, alarms = (np.mean(flagged(list(map(str.__add__, texts, padding)))) for texts in (slipped, harmless))
        print(f"| {name} | {1 - stopped:.0%} | {alarms:.0%} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
