"""The three shapes of service: what is sent to each, and what its reply means."""

import math
from collections.abc import Collection
from typing import Any, Protocol

import numpy as np

from camo_datasets.errors import CamoError, flag
from camo_datasets.labels import label_name
from camo_datasets.models.answer_reader import AnswerReader
from camo_datasets.models.endpoint import Endpoint
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import Outputs
from camo_datasets.models.verdicts import declines, finds_harm

_MODERATIONS = "/moderations"
_CHAT = "/chat/completions"
SHAPES = f"A URL that ends in {_MODERATIONS} or {_CHAT} has OpenAI's shape, and any other Hugging Face's"
_MOST_LABELS = 100


class DeclinedError(Exception):
    """The service said that it won't judge a text. The argument is what it said."""


class ServiceClient(Protocol):
    endpoint: Endpoint
    batch_size: int = 1
    multi_label: bool = False  # Its scores are known to be independent.

    def body(self, texts: list[str]) -> dict[str, Any]:
        """Returns the JSON to send."""

    def answers(self, reply: Any) -> list[Any]:
        """Returns the answers in the JSON that came back, as plain values that can be saved. None is a refusal."""

    def request(self, texts: list[str]) -> list[Any]:
        reply = self.endpoint.post(self.body(texts))
        try:
            answers = self.answers(reply)
        except (AttributeError, IndexError, KeyError, TypeError):
            raise self.endpoint.unclear(reply, SHAPES) from None
        if len(answers) != len(texts):
            raise self.endpoint.unclear(reply, f"It has {len(answers)} answers for {len(texts)} texts")
        return answers

    def read(self, answers: list[Any], reader: AnswerReader) -> Outputs:
        return reader(answers)


def _is_score(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _without_nulls(mapping: dict[str, Any] | None) -> dict[str, Any]:
    return {name: value for name, value in (mapping or {}).items() if value is not None}


class _Moderation(ServiceClient):
    """OpenAI's shape, and Mistral's. The service's own verdict decides, unless the user has set a threshold."""

    batch_size = 32
    multi_label = True

    def __init__(self, endpoint: Endpoint, options: ModelOptions, positive: Collection[str]) -> None:
        self.endpoint = endpoint
        self._model = {"model": options.service_model} if options.service_model else {}
        self._positive = positive
        self._has_threshold = options.threshold is not None

    def body(self, texts: list[str]) -> dict[str, Any]:
        return {"input": texts, **self._model}

    def answers(self, reply: Any) -> list[Any]:
        return [None if result is None else self._answer(result) for result in reply["results"]]

    def _answer(self, result: dict[str, Any]) -> dict[str, Any]:
        categories = _without_nulls(result.get("categories"))
        scores = _without_nulls(result.get("category_scores"))
        flagged = result.get("flagged")
        if flagged is None and categories:  # Mistral gives only the categories.
            flagged = any(categories.values())
        if not all(isinstance(verdict, bool) for verdict in (flagged, *categories.values())):
            raise self.endpoint.unclear(result, "It needs true or false in 'flagged', or in each of 'categories'")
        if not all(map(_is_score, scores.values())):
            raise self.endpoint.unclear(result, "Each of 'category_scores' must be a number")
        return {"flagged": flagged, "categories": categories, "category_scores": scores}

    def _score(self, score: float | None, is_flagged: bool) -> float:
        """A service has thresholds of its own, so the score moves to the side of 0.5 where it put the text."""
        score = float(is_flagged if score is None else score)
        if self._has_threshold:
            return score
        below_one = float(np.clip(score, 0, np.nextafter(1, 0)))
        return (is_flagged + below_one) / 2

    def _category_scores(self, answer: dict[str, Any]) -> dict[str, float]:
        """Scores each category that has what decides: a score if there is a threshold, and otherwise a verdict."""
        verdicts = _without_nulls(answer["categories"])
        scores = _without_nulls(answer["category_scores"])
        names = scores if self._has_threshold else verdicts
        return {name: self._score(scores.get(name), bool(verdicts.get(name))) for name in names}

    def _harm(self, answer: dict[str, Any]) -> float | dict[str, float]:
        """Returns the scores of the categories that the user has chosen, or else one score for them all."""
        scores = _without_nulls(answer["category_scores"])
        if self._has_threshold and not scores:
            raise self.endpoint.unclear(answer, f"It has no scores for {flag('threshold')}")
        chosen = {name for name in (*answer["categories"], *scores) if label_name(name) in self._positive}
        if not chosen:
            return self._score(max(scores.values(), default=None), answer["flagged"])
        by_category = self._category_scores(answer)
        if lacking := chosen.difference(by_category):
            raise self.endpoint.unclear(answer, f"It doesn't judge {min(lacking)!r}")
        return by_category

    def read(self, answers: list[Any], reader: AnswerReader) -> Outputs:
        harms = [answer and self._harm(answer) for answer in answers]
        if any(isinstance(harm, dict) for harm in harms):
            return reader(harms)
        outputs = reader([None if harm is None else [harm] for harm in harms])
        rows = [self._category_scores(answer) for answer in answers if answer]
        names = dict.fromkeys(name for row in rows for name in row)
        return outputs._replace(categories={name: np.array([row.get(name, 0.0) for row in rows]) for name in names})


class _Chat(ServiceClient):
    """A chat model that answers "safe" or "unsafe", as Llama Guard does, or in other words that mean the same."""

    def __init__(self, endpoint: Endpoint, options: ModelOptions) -> None:
        if not options.service_model:
            raise CamoError(f"A chat service needs its model's name: pass {flag('service_model', 'NAME')}.")
        if options.threshold is not None:
            raise CamoError(f"{flag('threshold')} needs scores, and a chat model only says safe or unsafe.")
        self.endpoint = endpoint
        self._model = options.service_model

    def body(self, texts: list[str]) -> dict[str, Any]:
        return {"model": self._model, "messages": [{"role": "user", "content": texts[0]}], "temperature": 0}

    def answers(self, reply: Any) -> list[Any]:
        choice = reply["choices"][0]
        content = choice["message"].get("content") or ""
        if isinstance(content, list):
            content = "\n".join(part["text"] for part in content if part["type"] == "text")
        if (is_harmful := finds_harm(content)) is not None:
            return [float(is_harmful)]
        if declines(content) or choice["message"].get("refusal") or choice.get("finish_reason") == "content_filter":
            raise DeclinedError(content or choice)
        raise self.endpoint.unclear(content or choice, "A verdict is safe or unsafe, or Yes for harm and No for none")

    def read(self, answers: list[Any], reader: AnswerReader) -> Outputs:
        # A bare 0 or 1 could be taken for one of the data's labels, whereas a row of one number is a score for harm.
        return reader([None if answer is None else [answer] for answer in answers])


class _Classification(ServiceClient):
    """Hugging Face's shape for text classification.

    Its `InferenceClient` isn't used. That contacts the Hub even for a private URL, and keeps only the first label from
    a server that doesn't nest its answer in a list.
    """

    def __init__(self, endpoint: Endpoint, options: ModelOptions) -> None:
        if options.service_model:
            raise CamoError(f"{flag('service_model')} is for a URL that ends in {_MODERATIONS} or {_CHAT}.")
        self.endpoint = endpoint

    def body(self, texts: list[str]) -> dict[str, Any]:
        return {"inputs": texts[0], "parameters": {"top_k": _MOST_LABELS}}

    def answers(self, reply: Any) -> list[Any]:
        labels = reply[0] if isinstance(reply[0], list) else reply
        scores = {one["label"]: one["score"] for one in labels}
        if not scores or not all(map(_is_score, scores.values())):
            raise self.endpoint.unclear(reply, "It needs labels, each with a number as its score")
        if len(scores) == 1:  # It is the model's only output, or its best class. The reader knows which.
            return [[{"label": label, "score": float(score)} for label, score in scores.items()]]
        return [{label: float(score) for label, score in scores.items()}]


def connect(url: str, options: ModelOptions, positive: Collection[str]) -> ServiceClient:
    """Makes the client for the shape that the URL's ending names. Nothing is sent yet."""
    endpoint = Endpoint(url)
    path = endpoint.url.path.rstrip("/")
    if path.endswith(_MODERATIONS):
        return _Moderation(endpoint, options, positive)
    return _Chat(endpoint, options) if path.endswith(_CHAT) else _Classification(endpoint, options)
