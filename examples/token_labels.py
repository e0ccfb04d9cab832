"""Token labels for a detector of camouflaged words: python examples/token_labels.py [TOKENIZER]"""

import sys
from typing import Any

from transformers import AutoTokenizer

from camo_datasets import Camouflager, map_spans


def token_labels(tokenizer: Any, text: str, spans: list[tuple[int, int]], name: str) -> list[tuple[str, str]]:
    """Returns each token with its BIO label."""
    encoded = tokenizer(text, return_offsets_mapping=True, add_special_tokens=False)
    labels = ["O"] * len(encoded.tokens())
    for start, end in spans:
        inside = [at for at, (left, right) in enumerate(encoded["offset_mapping"]) if left < end and right > start]
        for at in inside:
            labels[at] = f"B-{name}" if at == inside[0] else f"I-{name}"
    return list(zip(encoded.tokens(), labels, strict=True))


def main(name: str = "google/bert_uncased_L-2_H-128_A-2") -> None:
    tokenizer = AutoTokenizer.from_pretrained(name)
    text = "the vaccine from New York is a hoax"
    result = Camouflager("l2-v1", keywords=["vaccine", "york", "hoax"])(text)

    camouflaged = map_spans([(edit.start, edit.end) for edit in result.edits], result.edits)
    print(token_labels(tokenizer, result.text, camouflaged, "CAMO"))

    places = map_spans([(17, 25)], result.edits)  # A label that the plain text already had survives too.
    print(token_labels(tokenizer, result.text, places, "LOC"))


if __name__ == "__main__":
    main(*sys.argv[1:])
