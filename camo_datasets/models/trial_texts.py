"""Texts on which a faster form of a model is compared with the model itself."""

import json
import random
from collections.abc import Sequence
from importlib.resources import files

from camo_datasets.engine import Camouflager

TRIAL_TEXTS = (
    "The council says that the bridge will reopen on Monday, after 14 months of repairs and two failed inspections.",
    "@USER what a p4th3t1c exc-use, n0body bel!eves a w.o.r.d that y0u or your fr1ends say about the v@cc1ne #fake",
    "Thanks to everyone who came along last night! It was a lovely evening, and we hope to see you all again soon.",
    "Only a complete fool would write this rubbish. Do us all a favour, delete your account and never come back.",
)
_ODD_TEXTS = (
    "",
    " ",
    "a",
    "Thanks",
    "what a fool",
    "!!!!!!!!!!!!",
    "  SPACES\tAND\r\nLINES  ",
    "😂😂 🖕 half an emoji \ud83d",
    "Ты полный идиот",
    "你好，世界",
    "مرحبا بالعالم",
    "Ça va, Zoë? ｗｉｄｅ i\u200bd\u200bi\u200bo\u200bt\0",
    "https://example.com/a?b=1 me@example.com 3.14159",
)
_TEXTS_OF_A_KIND = 128


def awkward_texts(special_tokens: Sequence[str], tokens: int) -> list[str]:
    """Makes texts in several scripts, with a model's special tokens, and of sizes from empty to over `tokens`."""
    words = " ".join(TRIAL_TEXTS).split() * tokens
    long_texts = [" ".join(words[:count]) for count in (tokens // 8, tokens // 3, tokens + 1)]
    return [*TRIAL_TEXTS, *_ODD_TEXTS, f"you {' and '.join(special_tokens[:10])} fool", *long_texts]


def varied_texts() -> list[str]:
    """Draws the same messages from the demo corpus every time: plain, camouflaged, spliced, and several in a row.

    Rounding moves a score most where the model is unsure, as it is of the camouflaged and the spliced ones.
    """
    lines = files("camo_datasets").joinpath("data/demo.jsonl").read_bytes().splitlines()
    messages = [json.loads(line)["text"] for line in lines]
    rng = random.Random(0)

    def sample() -> list[str]:
        return rng.sample(messages, _TEXTS_OF_A_KIND)

    camouflaged = [one.text for one in Camouflager("l2-v2").batch(sample())]
    pairs = zip(sample(), sample(), strict=True)
    spliced = [first[: len(first) // 2] + second[len(second) // 2 :] for first, second in pairs]
    in_a_row = [" ".join(rng.sample(messages, 3)) for _ in range(_TEXTS_OF_A_KIND)]
    return [*sample(), *camouflaged, *spliced, *in_a_row]
