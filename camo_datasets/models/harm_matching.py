"""Matches a model's labels with harmful and harmless, for data whose own labels don't say more."""

import logging
from collections.abc import Sequence

from rapidfuzz.distance import OSA

from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import Classes
from camo_datasets.models.matching import LabelMatcher, LabelRules, has_a_number, label_names
from camo_datasets.models.outputs import HARM, Outputs

logger = logging.getLogger(__name__)

_YES = {"1", "label_1", "yes"}
_YES_OR_NO = _YES | {"0", "label_0", "no"}
_SHORTEST_MISSPELT = 4  # Shorter labels, such as S1 and S2, often differ by one letter on purpose.


class HarmMatcher(LabelMatcher):
    """A matcher for data where only harm matters, such as unlabelled rows. Any label not named is harmless."""

    def __init__(self, classes: Classes, rules: LabelRules) -> None:
        super().__init__(classes, rules)
        self._harmful_class = int(self.harmful.argmax())
        self._harmless_class = int(self.harmful.argmin())
        self._has_warned = False

    @property
    def _one_is_harmful(self) -> bool:
        return super()._one_is_harmful or not has_a_number(self._names)

    def finish(self, scored_classes: Sequence[int] = ()) -> list[str]:
        if len(self._answered) > 1 and self._harmful_class not in self._targets.values():
            raise self._which_means_harm(list(self._answered))
        return super().finish(scored_classes)

    def _match(self, outputs: Outputs) -> tuple[dict[str, int], int | None]:
        if outputs.kind == "labels":
            return self._match_labels(outputs.names), None
        targets = {name: self._names.index(self._label_map[name]) for name in outputs.names if name in self._label_map}
        spare = [name for name in outputs.names if name not in targets]
        named = self.positive.intersection(spare) or set(label_names(self._rules.label_columns)).intersection(spare)
        evident = {HARM, self._names[self._harmful_class]}
        if outputs.kind == "exclusive" and _YES_OR_NO.issuperset(spare) and self.positive <= _YES:
            evident |= _YES
        targets |= dict.fromkeys(named or evident.intersection(spare), self._harmful_class)
        self._check_named_labels_exist(outputs.names)
        if self._harmful_class not in targets.values():
            raise self._which_means_harm(spare)
        if outputs.kind == "independent":
            harmful = {name: target for name, target in targets.items() if target == self._harmful_class}
            return harmful, self._harmless_class
        return dict.fromkeys(spare, self._harmless_class) | targets, None

    def _match_labels(self, names: Sequence[str]) -> dict[str, int]:
        """Matches a model that gives only labels, and may not have shown its harmful ones yet."""
        targets = {name: self._class_of_label(name) for name in names}
        if len(targets) > 1 and self._harmful_class not in targets.values() and not self._has_warned:
            self._has_warned = True
            logger.warning("The model has answered %s so far, and none of them is named as harmful.", list(names)[:20])
        return targets

    def _class_of_label(self, name: str) -> int:
        """This depends on the label and the options alone, and not on which other labels the model has given."""
        if name in self._label_map:
            return self._names.index(self._label_map[name])
        harmful_name = self._names[self._harmful_class]
        harmful = self.positive.union(label_names(self._rules.label_columns))
        harmful |= {label for label, target in self._label_map.items() if target == harmful_name}
        if name in harmful or name == harmful_name:
            return self._harmful_class
        if name in _YES_OR_NO and harmful <= _YES:
            return self._harmful_class if name in _YES else self._harmless_class
        if name == self._names[self._harmless_class]:
            return self._harmless_class
        # A label that isn't named is harmless, unless the names that the user gave are plainly not this model's.
        user_gave_only_words = not has_a_number(harmful) and _YES_OR_NO.isdisjoint(harmful)
        is_misspelt = any(_one_slip_apart(name, label) for label in harmful)
        if not harmful or is_misspelt or (name in _YES and user_gave_only_words):
            raise self._which_means_harm([name])
        return self._harmless_class

    def _which_means_harm(self, names: Sequence[str]) -> CamoError:
        question = (
            f"Which of the model's labels {list(names)[:20]} means harm? Name it with {flag('positive', 'LABEL')}."
        )
        if not self._gives_labels:
            return CamoError(question)
        example = f"{names[0]}={self._names[self._harmless_class]}"
        return CamoError(f"{question} If none is, say so, as in {flag('label_map', example)}.")

    def _check_named_labels_exist(self, names: Sequence[str]) -> None:
        if stray := self.named.difference(names, self._names):
            labels = "it gives one score" if HARM in names else f"its labels are {list(names)[:20]}"
            raise CamoError(f"{min(stray)!r} is neither a label of the model's nor a label's number: {labels}.")


def _one_slip_apart(first: str, second: str) -> bool:
    are_words = len(first) >= _SHORTEST_MISSPELT and not any(map(str.isdigit, first + second))
    return are_words and OSA.distance(first, second) == 1


def matcher_for(classes: Classes, rules: LabelRules, *, is_fully_labelled: bool) -> LabelMatcher:
    """Returns the matcher that suits the data's labels."""
    if is_fully_labelled and not rules.label_columns:
        return LabelMatcher(classes, rules)
    return HarmMatcher(classes, rules)
