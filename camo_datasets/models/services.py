"""The three shapes of service."""

import os
import re
from collections.abc import Collection
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit

import httpx2
import numpy as np

from camo_datasets.errors import CamoError, flag
from camo_datasets.models.labels import label_name
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import AnswerReader, Outputs

KEY_VARIABLE = "CAMO_API_KEY"
# A maker's own variable goes only to the maker's hosts.
_MAKERS_VARIABLES = {r"api\.openai\.com": "OPENAI_API_KEY", r"(.+\.)?huggingface\.(co|cloud)": "HF_TOKEN"}
_NO_KEY = "none"  # Given no key at all, OpenAI's client would send its own to any host.
_MODERATIONS, _CHAT = "/moderations", "/chat/completions"
_TIMEOUT_SECONDS = 60
_MOST_LABELS = 100
_VERDICT = re.compile(r"\W*(?:safety\W+)?(safe|unsafe)\b", re.IGNORECASE).match


class ServiceClient(Protocol):
    key: str
    batch_size: int = 1

    def request(self, texts: list[str]) -> list[Any]:
        """One request's answers, as plain values that can be saved. None is a refusal."""

    def read(self, answers: list[Any], reader: AnswerReader) -> Outputs:
        return reader(answers)


def _openai_client(url: str, ending: str, key: str) -> Any:
    import openai

    parts = urlsplit(url)
    base = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix(ending)}"
    query = dict(parse_qsl(parts.query))
    return openai.OpenAI(base_url=base, api_key=key, default_query=query, timeout=_TIMEOUT_SECONDS, max_retries=0)


class _Moderation(ServiceClient):
    """OpenAI's shape. The service's own verdict decides, unless the user has set a threshold."""

    batch_size = 32

    def __init__(self, url: str, key: str, options: ModelOptions, positive: Collection[str]) -> None:
        self.key, self._client = key, _openai_client(url, _MODERATIONS, key)
        self._model = {"model": options.service_model} if options.service_model else {}
        self._positive, self._has_threshold = positive, options.threshold is not None

    def request(self, texts: list[str]) -> list[Any]:
        results = self._client.moderations.create(input=texts, **self._model).to_dict(warnings=False)["results"]
        return [
            None
            if result is None or result.get("flagged") is None
            else {key: result.get(key) or {} for key in ("categories", "category_scores")}
            | {"flagged": bool(result["flagged"])}
            for result in results
        ]

    def _score(self, score: float, is_flagged: bool) -> float:
        """A service has thresholds of its own, so the score moves to the side of 0.5 where it put the text."""
        return float(score) if self._has_threshold else (is_flagged + min(score, np.nextafter(1, 0))) / 2

    def _scores(self, answer: dict[str, Any]) -> Any:
        scores = {name: score for name, score in answer["category_scores"].items() if score is not None}
        if not any(label_name(name) in self._positive for name in scores):
            return self._score(max(scores.values(), default=answer["flagged"]), answer["flagged"])
        return {name: self._score(score, bool(answer["categories"].get(name))) for name, score in scores.items()}

    def read(self, answers: list[Any], reader: AnswerReader) -> Outputs:
        reader.multi_label = True
        return reader([answer and self._scores(answer) for answer in answers])


class _Chat(ServiceClient):
    """A chat model that answers "safe" or "unsafe", as Llama Guard does. Any other answer is a refusal."""

    def __init__(self, url: str, key: str, options: ModelOptions) -> None:
        if not options.service_model:
            raise CamoError(f"A chat service needs its model's name: pass {flag('service_model', 'NAME')}.")
        if options.threshold is not None:
            raise CamoError(f"{flag('threshold')} needs scores, and a chat model only says safe or unsafe.")
        self.key, self._client, self._model = key, _openai_client(url, _CHAT, key), options.service_model

    def request(self, texts: list[str]) -> list[Any]:
        messages = [{"role": "user", "content": texts[0]}]
        reply = self._client.chat.completions.create(model=self._model, messages=messages, temperature=0)
        verdict = _VERDICT(reply.choices[0].message.content or "")
        return [verdict and float(verdict[1].lower() == "unsafe")]


class _Classification(ServiceClient):
    """Hugging Face's shape for text classification.

    Its `InferenceClient` isn't used. That contacts the Hub even for a private URL, and keeps only the first label from
    a server that doesn't nest its answer in a list.
    """

    def __init__(self, url: str, key: str, options: ModelOptions) -> None:
        if options.service_model:
            raise CamoError(f"{flag('service_model')} is for a URL that ends in {_MODERATIONS} or {_CHAT}.")
        self.key, self._url = key, url
        self._client = httpx2.Client(headers={"Authorization": f"Bearer {key}"}, timeout=_TIMEOUT_SECONDS)

    def request(self, texts: list[str]) -> list[Any]:
        body = {"inputs": texts[0], "parameters": {"top_k": _MOST_LABELS}}
        answer = self._client.post(self._url, json=body).raise_for_status().json() or []
        labels = answer[0] if answer and isinstance(answer[0], list) else answer
        if len(labels) == 1:  # The server gives only its best label, whose score is that label's and not harm's.
            return [{"label": labels[0]["label"]}]
        return [{one["label"]: float(one["score"]) for one in labels} or None]


def connect(url: str, options: ModelOptions, positive: Collection[str]) -> ServiceClient:
    parts = urlsplit(url)
    if parts.username or parts.password:
        raise CamoError(f"Don't put a key in the URL. Set the variable {KEY_VARIABLE} instead.")
    host = parts.hostname if parts.scheme == "https" else ""
    variables = [KEY_VARIABLE, *(name for hosts, name in _MAKERS_VARIABLES.items() if re.fullmatch(hosts, host or ""))]
    key = next(filter(None, (os.environ.get(name, "").strip() for name in variables)), _NO_KEY)
    if parts.path.rstrip("/").endswith(_MODERATIONS):
        return _Moderation(url, key, options, positive)
    return (_Chat if parts.path.rstrip("/").endswith(_CHAT) else _Classification)(url, key, options)
