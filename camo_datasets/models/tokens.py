"""What is done before and after tokenizing, whichever library runs the model."""

from dataclasses import dataclass

from camo_datasets.checks import LONE_SURROGATE


def well_formed(text: str) -> str:
    """Tokenizers refuse half an emoji, so it becomes the replacement character."""
    return LONE_SURROGATE.sub("\ufffd", text)


@dataclass(frozen=True)
class SpecialTokens:
    """The ids of a model's special tokens.

    Attributes:
        pad: Padding, which also stands for a text that has no tokens.
        end: The end of the text, if the model needs exactly one of it.
        unknown: What stands for any other token with that id.
    """

    pad: int
    end: int | None
    unknown: int | None

    def repair(self, row: list[int]) -> list[int]:
        """Mends a text's token ids so that the model can take them."""
        # SentencePiece finds "</s>" in a text whatever we ask.
        while self.end is not None and row.count(self.end) > 1:
            row[row.index(self.end)] = self.pad if self.unknown is None else self.unknown
        return row or [self.pad]
