"""A decision in the shape of OpenAI's moderation route. docs/serving.md has the mapping from labels to categories."""

import re
from collections.abc import Sequence
from typing import Any

from camo_datasets.guard import Decision, Guard
from camo_datasets.labels import label_name

ANY_HARM = "harmful"  # This is camo's own category. It is true whenever the text is flagged.

# For each of OpenAI's categories, these labels count towards it, as well as its own name.
LABELS = {
    "harassment": "toxic toxicity severe_toxic severe_toxicity insult obscene profanity offensive off abusive",
    "harassment/threatening": "threat",
    "hate": "hateful hate_speech identity_hate identity_attack",
    "hate/threatening": "",
    "illicit": "",
    "illicit/violent": "",
    "self-harm": "",
    "self-harm/instructions": "",
    "self-harm/intent": "",
    "sexual": "sexual_explicit sexually_explicit nsfw",
    "sexual/minors": "",
    "violence": "threat violent",
    "violence/graphic": "",
}

_SEVERITY = ("allow", "hold", "block")


def _plain(label: str) -> str:
    """Gives the same name for "self-harm/intent" and "Self harm intent"."""
    return re.sub(r"[\W_]+", "_", label.lower())


_NAMES = {category: {_plain(category), *labels.split()} for category, labels in LABELS.items()}


def _flagged_labels(decision: Decision, guard: Guard) -> set[str]:
    if not decision.flagged:
        return set()
    own = {label_name(label): threshold for label, threshold in guard.thresholds.items()}
    scores = decision.categories
    flagged = {label for label, score in scores.items() if score >= own.get(label_name(label), guard.threshold)}
    if decision.action == "block" and scores and not flagged:  # Several classes have reached the threshold together.
        return {max(scores, key=scores.__getitem__)}
    return flagged


def as_moderation(decision: Decision, guard: Guard) -> dict[str, Any]:
    """Typed clients need every category. One that the model doesn't score applies to no type of input."""
    flagged = _flagged_labels(decision, guard)
    plain = {label: _plain(label) for label in decision.categories}
    categories = {ANY_HARM: decision.flagged}
    scores = {ANY_HARM: decision.score}
    types = {ANY_HARM: ["text"]}
    for category, names in _NAMES.items():
        labels = [label for label in plain if plain[label] in names]
        categories[category] = not flagged.isdisjoint(labels)
        scores[category] = max((decision.categories[label] for label in labels), default=0.0)
        types[category] = ["text"] if labels else []
    return {
        "flagged": decision.flagged,
        "action": decision.action,
        "categories": categories,
        "category_scores": scores,
        "category_applied_input_types": types,
    }


def worst_of(results: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Returns one result for the parts of one message."""
    worst = dict(max(results, key=lambda result: _SEVERITY.index(result["action"])))
    for table in ("categories", "category_scores"):
        worst[table] = {category: max(result[table][category] for result in results) for category in worst[table]}
    return worst
