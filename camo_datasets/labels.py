"""One spelling for each label, however it was saved."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from camo_datasets.errors import flag

# bool comes last, since a type check takes the first kind that fits, and would turn the label 1 into True.
Label = str | int | float | bool

MOST_CLASSES = 1_000

_WHOLE_NUMBER = re.compile(r"([+-]?\d+)(?:[.,]0*)?")
_NUMBERED = re.compile(r"(?:label_)?(-?\d+)")
_BOOLEANS = {"true": "1", "false": "0"}
_SCIENTIFIC = re.compile(r"[+-]?\d(?:\.\d+)?e[+-]\d\d")
_MISSING = re.compile(r"|\?|-?inf|nan?|null|#?n/a|<na>|#name\?|#[a-z/0]+!").fullmatch  # The last are Excel's errors.
_YES_OR_NO = ({"0", "1"}, {"no", "yes"})
_PLACEHOLDER = re.compile(
    r"-+1?|not.sure|unsure|uncertain|unclear|undecided|unknown|unlabell?ed|unrated|maybe|pending|skip(ped)?|tbd|todo"
)


class Classes(NamedTuple):
    """The data's classes."""

    names: tuple[str, ...]
    harmful: tuple[str, ...] = ()  # This is empty if nobody has said which are.
    numbered: bool = False  # The source itself gave the classes their numbers.


HARMLESS_OR_HARMFUL = Classes(("harmless", "harmful"), ("harmful",))  # Texts with no labels get these.


def label_name(label: object) -> str | None:
    """Spells a label in lower case with no stray spaces. 1, 1.0 and true are all "1", and a missing one is None."""
    name = "" if label is None else " ".join(str(label).casefold().split())
    name = str(float(name)) if _SCIENTIFIC.fullmatch(name) else name
    if number := _WHOLE_NUMBER.fullmatch(name):
        return str(int(number[1]))
    return None if _MISSING(name) else _BOOLEANS.get(name, name)


def label_number(name: str) -> int | None:
    """Returns the number in a label that has no real name, such as "1" or "label_1".

    `name` is as `label_name` spells it.
    """
    number = _NUMBERED.fullmatch(name)
    return int(number[1]) if number else None


def order_classes(names: Iterable[str], positive: Sequence[str]) -> tuple[str, ...]:
    """Sorts numbers by value, so that each keeps its own index. Names are sorted with the harmful classes last."""
    names = list(names)
    if all(map(_WHOLE_NUMBER.fullmatch, names)):
        return tuple(sorted(names, key=int))
    harmful = harmful_classes(names, positive)
    return tuple(sorted(names, key=lambda name: (name in harmful, name)))


def harmful_classes(classes: Sequence[str], positive: Sequence[str]) -> tuple[str, ...]:
    """Returns the classes that `positive` names, or else the yes of a yes-or-no label. It is empty if neither says."""
    names = [label_name(name) for name in classes]
    wanted = set(map(label_name, positive)).intersection(names)
    if not wanted and set(names) in _YES_OR_NO:
        wanted = {"1", "yes"}
    return tuple(spelt for spelt, name in zip(classes, names, strict=True) if name in wanted)


def placeholder_labels(classes: Iterable[str], positive: Sequence[str]) -> list[str]:
    """Finds the labels that probably mean "not labelled", such as "unsure", or a stray -1 beside 0 and 1."""
    names = {name: str(label_name(name)) for name in classes}
    answers = next((pair for pair in _YES_OR_NO if pair <= set(names.values())), None)
    harmful = set(map(label_name, positive))

    def is_placeholder(name: str) -> bool:
        is_stray = answers is not None and name not in answers and not name.isdigit()
        return name not in harmful and (is_stray or bool(_PLACEHOLDER.fullmatch(name)))

    found = [spelt for spelt, name in names.items() if is_placeholder(name)]
    return found if len(names) - len(found) >= 2 else []


def placeholder_advice(labels: Sequence[str]) -> str:
    return f"If {list(labels)[:20]} only mark rows that have no label, leave those out with {flag('drop_unlabelled')}."
