"""Asks a service within a rate, and keeps asking through its passing failures."""

import re
import threading
import time
from typing import Any

import httpx2
import tenacity

from camo_datasets.errors import CamoError
from camo_datasets.models.services import KEY_VARIABLE, ServiceClient

ATTEMPTS, FIRST_WAIT_SECONDS = 7, 0.25  # The waits double, and add up to 16 seconds.
_LONGEST_WAIT_SECONDS = 120
_BUSY, _SERVER_ERROR = (408, 429), 500
_BAD_TEXT, _NOT_ALLOWED = (400, 413, 422), (401, 403)
_ORDINARY_TEXT = "Good morning."
_SHORTEST_KEY = 5


def _status(error: BaseException) -> int:
    """The HTTP status, or 0 if there was none."""
    return getattr(getattr(error, "response", None), "status_code", 0)


def _may_pass(error: BaseException) -> bool:
    is_cut_off = any(isinstance(one, httpx2.TransportError) for one in (error, error.__cause__))
    return is_cut_off or _status(error) in _BUSY or _status(error) >= _SERVER_ERROR


def _wait(state: Any) -> float:
    """As long as the service asks, or else twice as long as the last time."""
    headers = getattr(getattr(state.outcome.exception(), "response", None), "headers", {})
    if re.fullmatch(r"\d+(\.\d+)?", asked := headers.get("retry-after", "")):
        return min(float(asked), _LONGEST_WAIT_SECONDS)
    return float(FIRST_WAIT_SECONDS * 2 ** (state.attempt_number - 1))


class PatientClient:
    """A function from texts to answers that several threads may share. `rate` counts requests a second, retries too."""

    def __init__(self, service: ServiceClient, name: str, rate: float) -> None:
        self._service, self._name, self._interval = service, name, 1 / rate
        self._lock, self._next_turn = threading.Lock(), 0.0

    def __call__(self, texts: list[str]) -> list[Any]:
        try:
            return self._with_retries(texts)
        except Exception as error:
            # A service that can't cope with some text still answers for an ordinary one.
            if _status(error) not in _BAD_TEXT and _status(error) < _SERVER_ERROR:
                raise self._explained(error) from None
        try:
            self._with_retries([_ORDINARY_TEXT])
        except Exception as error:
            raise self._explained(error) from None
        half = len(texts) // 2
        return self(texts[:half]) + self(texts[half:]) if half else [None]

    def _with_retries(self, texts: list[str]) -> list[Any]:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_wait,
            reraise=True,
        )
        return retrying(self._request, texts)

    def _request(self, texts: list[str]) -> list[Any]:
        with self._lock:
            time.sleep(max(0.0, self._next_turn - time.monotonic()))
            self._next_turn = time.monotonic() + self._interval
        answers = self._service.request(texts)
        if len(answers) != len(texts):
            raise ValueError(f"it gave {len(answers)} answers for {len(texts)} texts")
        return answers

    def _explained(self, error: Exception) -> CamoError:
        if _status(error) in _NOT_ALLOWED:  # Its own message may quote the key.
            return CamoError(f"{self._name} refused the key, with status {_status(error)}. Set {KEY_VARIABLE}.")
        key, cause = self._service.key, f"{type(error).__name__}: {error}"
        cause = re.sub(r"\?[^\s'\"]+", "", cause.replace(key, "…") if len(key) >= _SHORTEST_KEY else cause)
        shapes = "A URL that ends in /moderations or /chat/completions has OpenAI's shape, and any other Hugging Face's"
        advice = "It was tried several times" if _may_pass(error) else shapes
        return CamoError(f"{self._name} failed ({' '.join(cause.split())[:200]}). {advice}.")
