"""Asks a service within a rate, and keeps asking through its passing failures.

A failure is put down to the texts only if the service answers for an ordinary text at the same time. So an outage
ends in answers or in an error, and never in refusals.
"""

import logging
import threading
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Any

import httpx2
import tenacity

from camo_datasets.errors import CamoError
from camo_datasets.models.answer_reader import ORDINARY_TEXT
from camo_datasets.models.services import SHAPES, DeclinedError, ServiceClient
from camo_datasets.models.urls import KEY_VARIABLE

logger = logging.getLogger(__name__)

# The waits double up to the longest, and add up to two minutes, which outlasts a limit by the minute.
ATTEMPTS = 11
FIRST_WAIT_SECONDS = 0.25
_MOST_DOUBLINGS = 7
_LONGEST_ASKED_WAIT_SECONDS = 120
_MOST_SECONDS = 300  # One request may take this long in all, if attempts time out or the service asks for waits.
_SILENT_ATTEMPTS = 6
_ATTEMPTS_TO_CONNECT = 7  # If the service has never answered, the URL is more likely wrong.
# A text has crashed the service if, after the first few attempts, it fails this often while an ordinary text passes.
_PLAIN_ATTEMPTS = 3
_CRASHES_FOR_A_REFUSAL = 4

_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_BAD_TEXT = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_NOT_ALLOWED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


def _status(error: BaseException) -> int:
    """Returns the HTTP status, or 0 if there was none."""
    return error.response.status_code if isinstance(error, httpx2.HTTPStatusError) else 0


def _is_out_of_credit(error: BaseException) -> bool:
    """OpenAI says so with the status of a rate limit, but waiting doesn't help."""
    return isinstance(error, httpx2.HTTPStatusError) and "insufficient_quota" in error.response.text


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, httpx2.TransportError):
        return True
    is_passing = _status(error) in _BUSY or _status(error) >= HTTPStatus.INTERNAL_SERVER_ERROR
    return is_passing and not _is_out_of_credit(error)


def _asked_wait(headers: httpx2.Headers) -> float:
    """Returns the seconds that the service asks for, or 0."""
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0


def _wait(state: Any) -> float:
    """Waits twice as long as the last time, or longer if the service asks."""
    error = state.outcome.exception()
    asked = _asked_wait(error.response.headers) if _status(error) else 0
    backoff = FIRST_WAIT_SECONDS * 2 ** min(state.attempt_number - 1, _MOST_DOUBLINGS)
    return float(max(backoff, min(asked, _LONGEST_ASKED_WAIT_SECONDS)))


class RetryingClient:
    """A function from texts to answers that several threads may share. `rate` counts requests a second, retries too."""

    def __init__(self, service: ServiceClient, rate: float) -> None:
        self._service = service
        self._interval = 1 / rate
        self._lock = threading.Lock()
        self._next_turn = 0.0
        self._has_answered = False
        self._has_refused = False

    def __call__(self, texts: list[str]) -> list[Any]:
        """Returns an answer for each text, or None where the service refuses that text."""
        size = self._service.batch_size
        batches = [texts[start : start + size] for start in range(0, len(texts), size)]
        try:
            return [answer for batch in batches for answer in self._answers(batch)]
        except (httpx2.HTTPError, DeclinedError) as error:
            raise self._explained(error) from None

    def _answers(self, texts: list[str]) -> list[Any]:
        """A batch that is refused is halved, until the texts that cause it are found."""
        try:
            return self._with_retries(texts)
        except DeclinedError as error:
            said = error.args[0]
        self._with_retries([ORDINARY_TEXT])  # If this is declined too, the fault isn't in the texts.
        if len(texts) > 1:
            half = len(texts) // 2
            return self._answers(texts[:half]) + self._answers(texts[half:])
        if not self._has_refused:
            self._has_refused = True
            endpoint = self._service.endpoint
            logger.warning("%s refused a text: '%s'. Such texts get no answer.", endpoint.name, endpoint.quote(said))
        return [None]

    def _with_retries(self, texts: list[str]) -> list[Any]:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=self._gives_up,
            wait=_wait,
            before_sleep=self._tell_of_wait,
            reraise=True,
        )
        crashes = 0
        for attempt in retrying:
            with attempt:
                try:
                    return self._request(texts)
                except httpx2.HTTPStatusError as error:
                    is_suspect = attempt.retry_state.attempt_number > _PLAIN_ATTEMPTS
                    is_crash = is_suspect and _status(error) == HTTPStatus.INTERNAL_SERVER_ERROR and self._is_up()
                    crashes = crashes + 1 if is_crash else 0
                    if _status(error) in _BAD_TEXT or crashes == _CRASHES_FOR_A_REFUSAL:
                        raise DeclinedError(f"{_status(error)} {error.response.text}") from None
                    raise
        raise AssertionError("The last attempt returns or raises.")

    def _gives_up(self, state: Any) -> bool:
        is_unreachable = not self._has_answered and isinstance(state.outcome.exception(), httpx2.ConnectError)
        attempts = _ATTEMPTS_TO_CONNECT if is_unreachable else ATTEMPTS
        return bool(state.attempt_number >= attempts or state.seconds_since_start >= _MOST_SECONDS)

    def _tell_of_wait(self, state: Any) -> None:
        if state.attempt_number == _SILENT_ATTEMPTS:
            logger.info("%s isn't answering. Trying again.", self._service.endpoint.name)

    def _is_up(self) -> bool:
        with suppress(httpx2.HTTPError):
            self._request([ORDINARY_TEXT])
            return True
        return False

    def _request(self, texts: list[str]) -> list[Any]:
        with self._lock:
            time.sleep(max(0.0, self._next_turn - time.monotonic()))
            self._next_turn = time.monotonic() + self._interval
        answers = self._service.request(texts)
        self._has_answered = True
        return answers

    def _explained(self, error: Exception) -> CamoError:
        endpoint = self._service.endpoint
        if isinstance(error, DeclinedError):
            said = endpoint.quote(error.args[0])
            return CamoError(f"{endpoint.name} refuses even an ordinary text: '{said}'. {SHAPES}.")
        if isinstance(error, httpx2.HTTPStatusError):
            cause = f"status {_status(error)}: '{endpoint.quote(error.response.text)}'"
        else:
            cause = f"{type(error).__name__}: {endpoint.quote(str(error))}"
        if _status(error) in _NOT_ALLOWED:
            advice = f"It refused the key. Set {KEY_VARIABLE}"
        elif _is_out_of_credit(error):
            advice = "The account has run out of credit"
        else:
            advice = "It was tried several times" if _may_pass(error) else SHAPES
        return CamoError(f"{endpoint.name} failed ({cause}). {advice}.")
