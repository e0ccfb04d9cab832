"""What goes wrong in reading a file: a doubt that an option settles, or a row that can't be read."""

from collections import Counter
from dataclasses import dataclass, field

from camo_datasets.errors import CamoError


class OptionNeededError(CamoError):
    """A file can't be read without an option. Whatever doesn't take that option should say `without_option`."""

    option: str
    without_option: str


def option_needed(problem: str, option: str, with_option: str, by_hand: str) -> OptionNeededError:
    """Makes the error for a problem that has two remedies.

    Args:
        problem: What is wrong, and where.
        option: The name of the option that settles it.
        with_option: The advice that names that option.
        by_hand: How to change the file instead.
    """
    error = OptionNeededError(f"{problem}. {with_option}.")
    error.option = option
    error.without_option = f"{problem}. {by_hand}."
    return error


@dataclass
class BadRows:
    """Decides what a row that can't be read does: it stops the reading, unless such rows are tolerated.

    Attributes:
        left_out: The tolerated rows, by reason.
        first: What was wrong with the first of them.
    """

    tolerated: bool = False
    left_out: Counter[str] = field(default_factory=Counter)
    first: CamoError | None = None

    def add(self, reason: str, error: CamoError) -> None:
        if not self.tolerated:
            raise error from None
        self.left_out[reason] += 1
        self.first = self.first or error
