"""Matches a model's outputs with the data's classes, and turns them into decisions. Audits and training both use it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Literal, SupportsFloat

import numpy as np
from numpy.typing import NDArray

from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import Classes, label_name, label_number, placeholder_advice, placeholder_labels
from camo_datasets.models.outputs import HARM, Outputs

_DEFAULT_THRESHOLD = 0.5
_LONE_CATEGORY = "harmful"
_TIE = 1e-12  # A score that equals the threshold is flagged.


@dataclass(frozen=True)
class LabelRules:
    """What the user has said about labels. The options of the same names are explained in `audit`."""

    positive: Sequence[str] = ()
    label_map: Mapping[str, str] = field(default_factory=dict)
    threshold: float | None = None
    trained_on_data: bool = False  # If so, the outputs' order counts where their names don't match.
    label_columns: Sequence[str] = ()  # If the data has several, the model's labels of those names mean harm.


def label_names(labels: Sequence[object]) -> list[str]:
    return [label_name(label) or str(label) for label in labels]


def has_a_number(names: Iterable[str]) -> bool:
    return any(label_number(name) is not None for name in names)


def _needs_scores() -> CamoError:
    return CamoError(f"{flag('threshold')} needs scores as floats, and the model returns labels.")


class LabelMatcher:
    """Remembers the labels that one model has answered so far, since some models show theirs only one by one."""

    def __init__(self, classes: Classes, rules: LabelRules) -> None:
        self.classes = classes
        self._rules = rules
        self.harmful = np.isin(classes.names, classes.harmful)
        self._names = label_names(classes.names)
        self.positive = set(label_names(rules.positive))
        self.cut = _DEFAULT_THRESHOLD  # A text is flagged from this score for harm up.
        if rules.threshold is not None and 0 < rules.threshold < 1:
            self.cut = rules.threshold
        self._label_map = dict(
            zip(label_names([*rules.label_map]), label_names([*rules.label_map.values()]), strict=True)
        )
        # These are the model's labels that the user has named.
        self.named = self.positive.difference(self._names).union(self._label_map)
        self._answered: dict[str, None] = {}
        self._targets: dict[str, int] = {}  # This gives the class that each of the model's labels stands for.
        self._gives_labels = False
        self._gives_only_zeros_and_ones = True
        self._highest_score = -np.inf
        if stray := [name for name in self._label_map.values() if name not in self._names]:
            raise CamoError(f"{flag('label_map')} names {stray[0]!r}, but the data's labels are {self._names}.")
        if self.harmful.all():
            raise CamoError(f"{flag('positive')} names every label of the data, so none is harmless.")
        if self.positive:
            self._require_harmful()

    def is_label(self, number: SupportsFloat) -> bool:
        """Whether a number is a label, and not a score for harm. The data and the options say, never other answers."""
        if self._numeric_labels == "integers":
            return isinstance(number, int) and not isinstance(number, bool)
        return self._numeric_labels == "whole numbers" and float(number).is_integer()

    @cached_property
    def _numeric_labels(self) -> Literal["none", "integers", "whole numbers"]:
        """Says which numbers are labels. Whole numbers include 1.0 and True, and integers don't."""
        if self._rules.threshold is not None:
            return "none"
        if has_a_number(self.named):
            return "whole numbers"
        if self._one_is_harmful:
            return "none"  # As a label or as a score, 1 means the same.
        if has_a_number(self._names):
            return "whole numbers"
        takes_one_score = len(self._names) == 2 and self.harmful.any()
        return "none" if takes_one_score and not self.classes.numbered else "integers"

    @property
    def _one_is_harmful(self) -> bool:
        """Tells whether the data's classes have the numbers 0 and 1, and 1 is the harmful one."""
        if has_a_number(self._names):
            return dict(zip(self._names, self.harmful.tolist(), strict=True)) == {"0": False, "1": True}
        return self.classes.numbered and self.harmful.tolist() == [False, True]

    @property
    def harmful_labels(self) -> list[str]:
        """Returns the model's own labels that mean harm, as far as it has shown them. A lone score has none."""
        shown = [name for name, target in self._targets.items() if self.harmful[target]]
        if HARM in shown:
            return []
        mapped = [name for name, target in self._label_map.items() if self.harmful[self._names.index(target)]]
        to_come = [*mapped, *compress(self._names, self.harmful)] if self._gives_labels and not self.named else mapped
        return list(dict.fromkeys([*shown, *to_come]))

    def output_indices(self, model_labels: Sequence[str]) -> list[int]:
        """Says, for training, which of the model's outputs stands for each class."""
        outputs = self._renamed(Outputs(tuple(model_labels), np.empty(0), "exclusive"))
        indices = {index: outputs.names.index(name) for name, index in self._direct_matches(outputs).items()}
        if len(indices) < len(self._names):
            raise CamoError(f"The data's labels {self._names} don't fit the model's {model_labels}. Set id2label.")
        return [indices[index] for index in range(len(self._names))]

    def decide(self, outputs: Outputs) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Returns each text's class, and its score for harm from 0 to 1. It is flagged exactly from `cut` up."""
        by_class = self.class_scores(outputs)
        predictions = by_class.argmax(axis=1).astype(np.int32)
        if not self.harmful.any():
            return predictions, np.full(len(predictions), np.nan)
        own_harm = self._harm(self._renamed(outputs)).clip(0, 1)
        harm = np.where(self._on_our_scale(outputs), own_harm, self._squeezed(self._margin(by_class)))
        flagged = self.harmful[predictions]
        just_under = np.nextafter(self.cut, 0)
        return predictions, np.where(flagged, np.maximum(harm, self.cut), np.minimum(harm, just_under))

    def categories(self, outputs: Outputs) -> dict[str, NDArray[np.float64]]:
        """Gives each harmful label's scores, from 0 to 1. Call `decide` first. A lone score is called "harmful"."""
        means_harm = self._means_harm(self._renamed(outputs))
        own = outputs.scores[:, means_harm]
        scores = own.clip(0, 1)
        to_squeeze = ~self._on_our_scale(outputs)
        if to_squeeze.any() and means_harm.any():
            margins = own - own.max(axis=1, keepdims=True) + self._margin(self.class_scores(outputs))[:, None]
            scores[to_squeeze] = self._squeezed(margins[to_squeeze])
        names = [_LONE_CATEGORY if name == HARM else name for name in compress(outputs.names, means_harm)]
        return dict(zip(names, scores.T, strict=True))

    def _on_our_scale(self, outputs: Outputs) -> NDArray[np.bool_]:
        """Says which rows can keep their scores.

        Each is judged alone, so that its score doesn't depend on its batch.
        """
        if self._rules.threshold not in (None, self.cut):
            return np.zeros(len(outputs.scores), bool)
        return outputs.probability_rows | (outputs.kind == "independent")

    def _squeezed(self, margins: NDArray[np.float64]) -> NDArray[np.float64]:
        """Returns margins on any scale as scores from 0 to 1, in the same order. A margin of 0 becomes `cut`."""
        return 1 / (1 + (1 / self.cut - 1) * np.exp(-np.arcsinh(margins)))

    def class_scores(self, outputs: Outputs) -> NDArray[np.float64]:
        """Returns a score for each of the data's classes. The highest is the prediction."""
        self._check_scores(outputs)
        outputs = self._renamed(outputs)
        self._gives_labels = outputs.kind == "labels"
        answered = self._answered | dict.fromkeys(outputs.names)
        self._targets, default_class = self._match(outputs._replace(names=tuple(answered)))
        self._answered = answered  # This comes after matching, so that a refused label spoils no later answer.
        self._gives_only_zeros_and_ones &= outputs.zeros_and_ones
        self._highest_score = max(self._highest_score, outputs.scores.max())
        targets = np.array([self._targets.get(name, -1) for name in outputs.names])
        columns = [
            outputs.scores[:, targets == index].max(axis=1, initial=-np.inf) for index in range(len(self._names))
        ]
        by_class = np.stack(columns, axis=1)
        threshold = self._rules.threshold
        if threshold is None and outputs.kind == "independent" and (default_class is not None or self.harmful.any()):
            threshold = _DEFAULT_THRESHOLD
        if threshold is not None and default_class is not None:
            by_class[:, default_class] = threshold - _TIE
        elif threshold is not None:  # The harmful classes are shifted, so that one wins exactly from the threshold.
            self._require_harmful()
            shift = self._harm(outputs) - threshold + _TIE - self._margin(by_class)
            by_class[:, self.harmful] += shift[:, None]
        return by_class

    def _means_harm(self, outputs: Outputs) -> NDArray[np.bool_]:
        return np.array([name in self._targets and self.harmful[self._targets[name]] for name in outputs.names], bool)

    def _harm(self, outputs: Outputs) -> NDArray[np.float64]:
        """Returns the harmful labels' probabilities together, or the highest of their independent scores."""
        harms = outputs.scores[:, self._means_harm(outputs)]
        return harms.max(axis=1, initial=-np.inf) if outputs.kind == "independent" else harms.sum(axis=1)

    def _margin(self, class_scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """The margin is above 0 where a text is flagged as harmful."""
        return class_scores[:, self.harmful].max(axis=1) - class_scores[:, ~self.harmful].max(axis=1)

    def finish(self, scored_classes: Sequence[int] = ()) -> list[str]:
        """Runs the checks that need all the model's answers, and notes any label that wasn't matched by its name.

        Args:
            scored_classes: The classes that have rows. One that the model never answers would count as an F1 of 0.
        """
        self._check_named_labels_exist(list(self._answered))
        if self._answered and self._gives_only_zeros_and_ones:
            if self._rules.threshold is not None:
                raise _needs_scores()
            if not self._one_is_harmful:
                raise self._ambiguous(["0", "1"])
        if self._rules.threshold is not None and self._rules.threshold > 1 and 0 <= self._highest_score <= 1:
            raise CamoError(
                f"The model's scores are at most 1, so {flag('threshold', self._rules.threshold)} flags nothing."
            )
        readings = {name: self._names[index] for name, index in self._targets.items()}
        known = {*readings.values(), *self._label_map.values()}
        lacking = [self._names[at] for at in scored_classes if self._names[at] not in known]
        if self._gives_labels and lacking:
            raise self._error(
                f"The model never answers {lacking[:20]}, which the data has among its labels. "
                f"Remove or relabel those rows or, if the model does have such a "
                f"label, say so with {flag('label_map', f'{lacking[0]}={lacking[0]}')}."
            )
        as_in_data = dict(zip(self._names, self.classes.names, strict=True))
        renamed = [
            f"{name!r} as the data's {as_in_data[read]!r}"
            for name, read in readings.items()
            if name not in (read, HARM)
        ]
        ignored = [repr(name) for name in self._answered if name not in readings]
        said = []
        if renamed:
            said.append(f"reads {', '.join(renamed)}")
        if ignored:
            said.append(f"ignores {', '.join(ignored)}")
        return [f"Of the model's labels, camo {' and '.join(said)}."] if said else []

    def _renamed(self, outputs: Outputs) -> Outputs:
        """Returns the outputs under the names that they are matched by."""
        names = label_names(outputs.names)
        shared = set(names) & set(self._names)
        lacks_some_numbers = len(shared) < len(self._names) and "".join(self._names).isdigit()
        if self._rules.trained_on_data and (not shared or lacks_some_numbers):
            return outputs._replace(names=tuple(map(str, range(len(names)))), numbered=True)
        return outputs._replace(names=tuple(map(self._as_the_user_spelt, names)))

    def _as_the_user_spelt(self, name: str) -> str:
        """The user may call LABEL_1 just 1, or the other way round."""
        number = label_number(name)
        if number is None or name in self.named:
            return name
        return next((given for given in sorted(self.named) if label_number(given) == number), name)

    def _direct_matches(self, outputs: Outputs) -> dict[str, int]:
        """Returns the labels that the user has mapped, that have a class's name, or that are a class's number."""
        user_has_said = self._label_map or self.named.intersection(outputs.names)
        classes_count_up = self._names == list(map(str, range(len(self._names))))
        by_position = not user_has_said and (classes_count_up or (outputs.numbered and self.classes.numbered))
        # Independent scores with no names are for topics, such as toxicity and spam, and not for the classes 0 and 1.
        are_topics = outputs.kind == "independent" and (outputs.numbered or len(outputs.names) != len(self._names))
        targets = {}
        for name in outputs.names:
            position = label_number(name)
            if name in self._label_map:
                targets[name] = self._names.index(self._label_map[name])
            elif name == HARM or (name in self.positive and name not in self._names):
                self._require_harmful()
                if self.harmful.sum() > 1:
                    raise self._ambiguous(outputs.names)
                targets[name] = int(self.harmful.argmax())
            elif position is not None and are_topics:
                continue
            elif name in self._names:
                targets[name] = self._names.index(name)
            elif position is not None and by_position and 0 <= position < len(self._names):
                targets[name] = position
        return targets

    def _match(self, outputs: Outputs) -> tuple[dict[str, int], int | None]:
        """Returns each output's class, and for a multi-label head the class of a text that gets none of its labels."""
        targets = self._direct_matches(outputs)
        spare = [name for name in outputs.names if name not in targets]
        unmatched = [index for index in range(len(self._names)) if index not in targets.values()]
        if outputs.kind != "labels":
            self._check_named_labels_exist(outputs.names)
        if outputs.kind == "independent":
            if len(unmatched) > 1 or (unmatched and self.harmful[unmatched[0]]):
                raise self._ambiguous(outputs.names)
            return targets, unmatched[0] if unmatched else None
        if len(spare) == len(unmatched) == 1:
            user_has_said = any(name in self._label_map or name not in self._names for name in targets)
            # A number that differs from the data's could mean anything, so it isn't matched by elimination.
            if user_has_said or label_number(spare[0]) is None:
                return targets | {spare[0]: unmatched[0]}, None
        if spare or (unmatched and outputs.kind != "labels"):
            raise self._ambiguous(outputs.names)
        return targets, None

    def _check_scores(self, outputs: Outputs) -> None:
        if not np.isfinite(outputs.scores).all():
            raise CamoError("The model returned a score that is missing or not finite.")
        if self._rules.threshold is None:
            if outputs.kind == "independent" and not outputs.are_probabilities:
                raise CamoError(
                    f"The model's scores aren't probabilities. Give a cut-off with {flag('threshold', 0)} or, "
                    f"if they are the numbers of classes, name the harmful ones with {flag('positive', 'NUMBER')}."
                )
        elif outputs.kind == "labels":
            raise _needs_scores()
        elif outputs.kind == "exclusive" and not outputs.are_probabilities:
            raise CamoError(f"{flag('threshold')} needs each class's probability, or one score for harm.")

    def _check_named_labels_exist(self, names: Sequence[str]) -> None:
        known = [*self._names, *names]
        if stray := self.positive.union(self._label_map).difference(known):
            raise CamoError(f"{min(stray)!r} is neither a label of the data's nor of the model's: {known}.")

    def _require_harmful(self) -> None:
        if not self.harmful.any():
            fix = f"Add {flag('positive', 'LABEL')}; it can be repeated"
            raise self._error(f"Which of the data's labels {self._names[:20]} is harmful? {fix}.")

    def _ambiguous(self, names: Sequence[str]) -> CamoError:
        if list(names) == [HARM]:
            return self._error(
                f"The model gives one score, so it tells two classes apart, but the data has {self._names[:20]}."
            )
        example = f"{names[-1]}={label_names(self.classes.harmful or self._names)[-1]}"
        return self._error(
            f"The model's labels {list(names)[:20]} can't be matched by name with the data's {self._names[:20]}. "
            f"Say which is which, as MODEL=DATA, for instance with {flag('label_map', example)}."
        )

    def _error(self, message: str) -> CamoError:
        placeholders = placeholder_labels(self._names, self._rules.positive)
        return CamoError(f"{message} {placeholder_advice(placeholders)}" if placeholders else message)
