"""Matches a model's outputs with the data's classes, by name, and makes the decisions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from camo_datasets.corpora import Corpus, label_name
from camo_datasets.corpora.labels import placeholder_labels
from camo_datasets.corpora.splitting import placeholder_advice
from camo_datasets.errors import CamoError, check_float, check_type, flag
from camo_datasets.evaluation.outputs import HARM, Outputs

_POSITION = re.compile(r"(?:label_)?(-?\d+)")
_TIE = 1e-12  # A score that equals the threshold is flagged.


@dataclass(frozen=True)
class Matching:
    """What the user has said about labels. `label_map` goes from the model's labels to the data's."""

    positive: Sequence[str] = ()
    label_map: Mapping[str, str] = field(default_factory=dict)
    threshold: float | None = None

    def __post_init__(self) -> None:
        label_map = check_type("label_map", self.label_map, Mapping)  # type: ignore[type-abstract]
        vars(self).update(
            label_map={str(ours): str(theirs) for ours, theirs in label_map.items()},
            threshold=None if self.threshold is None else check_float("threshold", self.threshold),
        )


class Judge:
    def __init__(self, corpus: Corpus, matching: Matching) -> None:
        self._classes = [str(label_name(name) or name) for name in corpus.classes]
        self.corpus = corpus
        self._placeholders = placeholder_labels(corpus.classes, matching.positive)
        self._threshold = matching.threshold
        self._positive = {label_name(name) for name in matching.positive}
        self._label_map = {label_name(ours): label_name(theirs) for ours, theirs in matching.label_map.items()}
        self._answers: dict[str, None] = {}
        self._targets: dict[str, int] = {}
        self._gives_labels, self._highest_score = False, -np.inf
        self.harmful = np.isin(corpus.classes, corpus.harmful)
        if stray := [name for name in self._label_map.values() if name not in self._classes]:
            raise CamoError(f"{flag('label_map')} names {stray[0]!r}, but the data's labels are {self._classes}.")
        if self.harmful.all():
            raise CamoError(f"{flag('positive')} names every label of the data, so none is harmless.")
        if self._positive and not self.harmful.any():
            raise self._which_is_harmful()

    def _which_is_harmful(self) -> CamoError:
        option = flag("positive", "LABEL")
        advice = f" {placeholder_advice(self._placeholders)}" if self._placeholders else ""
        question = f"Which of the data's labels {self._classes[:20]} is harmful?"
        return CamoError(f"{question} Add {option}; it can be repeated.{advice}")

    def _by_name(self, names: Sequence[str], outputs: Outputs) -> dict[str, int]:
        targets = {}
        counted = self._classes == list(map(str, range(len(self._classes))))
        said = bool(self._label_map or self._positive.intersection(names).difference(self._classes))
        by_position = not said and (counted or (outputs.numbered and self.corpus.numbered))
        # Independent scores with no names are for topics, such as toxicity and spam, and not for the classes 0 and 1.
        are_topics = outputs.kind == "independent" and (outputs.numbered or len(names) != len(self._classes))
        for name in names:
            position = _POSITION.fullmatch(name)
            if name in self._label_map:
                targets[name] = self._classes.index(str(self._label_map[name]))
            elif name == HARM or (name in self._positive and name not in self._classes):
                if self.harmful.sum() != 1:
                    raise self._which_is_harmful() if not self.harmful.any() else self._ambiguous(names)
                targets[name] = int(self.harmful.argmax())
            elif position and are_topics:
                continue
            elif name in self._classes:
                targets[name] = self._classes.index(name)
            elif position and by_position and 0 <= int(position[1]) < len(self._classes):
                targets[name] = int(position[1])
        return targets

    def _match(self, names: Sequence[str], outputs: Outputs) -> tuple[dict[str, int], int | None]:
        """Each output's class, and for a multi-label head the class of a text that has no label."""
        targets = self._by_name(names, outputs)
        spare = [name for name in names if name not in targets]
        unmet = [index for index in range(len(self._classes)) if index not in targets.values()]
        if outputs.kind != "labels":
            self._check_all_named_exist()
        if outputs.kind == "independent":
            if len(unmet) > 1 or (unmet and self.harmful[unmet[0]]):
                raise self._ambiguous(names)
            return targets, unmet[0] if unmet else None
        if len(spare) == len(unmet) == 1:
            said = any(name in self._label_map or name not in self._classes for name in targets)
            # A number that differs from the data's could mean anything, so it isn't matched by elimination.
            if said or not _POSITION.fullmatch(spare[0]):
                return targets | {spare[0]: unmet[0]}, None
        if spare or (unmet and outputs.kind != "labels"):
            raise self._ambiguous(names)
        return targets, None

    def _check_all_named_exist(self) -> None:
        known = [*self._classes, *self._answers]
        if stray := self._positive.union(self._label_map).difference(known):
            raise CamoError(f"{min(stray, key=str)!r} is neither a label of the data's nor of the model's: {known}.")

    def conclude(self, scored_classes: Sequence[int] = ()) -> list[str]:
        """Once all the model's answers are in: notes on how its labels were read, where that wasn't by name.

        A class among `scored_classes` that the model never answers is refused, since it would count as an F1 of 0.
        """
        self._check_all_named_exist()
        if self._threshold is not None and 0 <= self._highest_score <= 1 < self._threshold:
            raise CamoError(f"The model's scores are at most 1, so {flag('threshold', self._threshold)} flags nothing.")
        known = {*(self._classes[index] for index in self._targets.values()), *self._label_map.values()}
        unanswered = [self._classes[index] for index in scored_classes if self._classes[index] not in known]
        if self._gives_labels and unanswered:
            raise CamoError(
                f"The model never answers {unanswered[:20]}, which the data has among its labels. "
                f"{placeholder_advice(unanswered)} Otherwise relabel those rows or, if the model does have such a "
                f"label, say so with {flag('label_map', f'{unanswered[0]}={unanswered[0]}')}."
            )
        readings = {name: self._classes[index] for name, index in self._targets.items()}
        renamed = [f"{name!r} as {read!r}" for name, read in readings.items() if name not in (read, HARM)]
        ignored = [repr(name) for name in self._answers if name not in readings]
        said = [f"{verb} {', '.join(names)}" for verb, names in {"reads": renamed, "ignores": ignored}.items() if names]
        return [f"Of the model's labels, camo {' and '.join(said)}."] if said else []

    def _ambiguous(self, names: Sequence[str]) -> CamoError:
        harmful = [name for name, is_harmful in zip(self._classes, self.harmful, strict=True) if is_harmful]
        example = f"{names[-1]}={(harmful or self._classes)[-1]}"
        advice = f" {placeholder_advice(self._placeholders)}" if self._placeholders else ""
        return CamoError(
            f"The model's labels {list(names)[:20]} can't be matched by name with the data's {self._classes}. "
            f"Say which is which, as MODEL=DATA, for instance with {flag('label_map', example)}.{advice}"
        )

    def _check_threshold(self, outputs: Outputs) -> None:
        if not np.isfinite(outputs.scores).all():
            raise CamoError("The model returned a score that is missing or not finite.")
        are_probabilities = outputs.scores.min(initial=0) >= 0 and outputs.scores.max(initial=0) <= 1
        if self._threshold is None:
            if outputs.kind == "independent" and not are_probabilities:
                raise CamoError(f"The model's scores aren't probabilities. Give a cut-off with {flag('threshold', 0)}.")
        elif outputs.kind == "labels":
            raise CamoError(f"{flag('threshold')} needs scores as floats, and the model returns labels.")
        elif outputs.kind == "exclusive" and not are_probabilities:
            raise CamoError(f"{flag('threshold')} needs each class's probability, or one score for harm.")

    def class_scores(self, outputs: Outputs) -> NDArray[np.float64]:
        """A score for each of the data's classes. The highest is the prediction."""
        self._check_threshold(outputs)
        scores, threshold = outputs.scores, self._threshold
        names = [str(label_name(name) or name) for name in outputs.names]
        self._answers |= dict.fromkeys(names)
        self._gives_labels, self._highest_score = outputs.kind == "labels", max(self._highest_score, scores.max())
        self._targets, unlabelled = self._match(list(self._answers), outputs)
        homes = np.array([self._targets.get(name, -1) for name in names])
        by_class = np.stack(
            [scores[:, homes == index].max(axis=1, initial=-np.inf) for index in range(len(self._classes))], axis=1
        )
        if threshold is None and outputs.kind == "independent" and (unlabelled is not None or self.harmful.any()):
            threshold = 0.5
        if threshold is not None and unlabelled is not None:
            by_class[:, unlabelled] = threshold - _TIE
        elif threshold is not None:
            if not self.harmful.any():
                raise self._which_is_harmful()
            harms = scores[:, self.harmful[homes] & (homes >= 0)]
            harm = harms.sum(axis=1) if outputs.kind == "exclusive" else harms.max(axis=1)
            by_class[:, self.harmful] += (harm - threshold + _TIE - self.harm_margin(by_class))[:, None]
        return by_class

    def harm_margin(self, class_scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Above 0 where a text is flagged as harmful."""
        if not self.harmful.any():
            raise self._which_is_harmful()
        return class_scores[:, self.harmful].max(axis=1) - class_scores[:, ~self.harmful].max(axis=1)
