"""Explains a failed request to the Hub, with the Hub's own reason."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

_ADVICE = {
    401: "The Hub refused the token. Run `hf auth login`, or set HF_TOKEN to a token that may write",
    403: "The token has no permission to write to {repo}, or its storage is full. Check the owner and its scope",
    409: "{repo} exists, but the token has no permission to read it, or it was created just now",
    412: "Someone else changed {repo} during the push",
    429: "The Hub is limiting the rate of your requests",
}
_QUOTA = re.compile("storage|quota|limit", re.IGNORECASE)
_XET_STATUS = re.compile(r"HTTP status client error \((4\d\d)")  # The Xet client reports one only in its message.


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def _seconds_to_wait(headers: Any) -> str | None:
    limit = parse_ratelimit_headers(headers)
    return headers.get("Retry-After") or (str(limit.reset_in_seconds) if limit else None)


def _xet_status(message: str) -> int:
    found = _XET_STATUS.search(message)
    return int(found[1]) if found else 0


def _advice_to_wait(wait: str | None) -> str:
    """The Hub gives its wait in seconds, or as a date."""
    if not wait:
        return "Wait a while"
    return f"Retry after {wait} seconds" if wait.isdigit() else f"Retry after {wait}"


def explain(error: Exception, repo: str) -> str:
    """Returns the cause, and what the repository is like now."""
    causes = list(_causes(error))
    answered: Any = next((cause for cause in causes if getattr(cause, "response", None) is not None), None)
    detail = " ".join(str(answered or causes[-1]).split()) or type(error).__name__
    status = answered.response.status_code if answered else _xet_status(detail)
    if not 400 <= status < 500:  # The commit may have arrived, with only the answer lost.
        cause = f"The connection to the Hub was lost, or the Hub failed ({detail})"
        return f"{cause}. {repo} loads with either none of this push or all of it, and pushing again is safe."
    reason = getattr(answered, "server_message", None)
    is_quota = status == HTTPStatus.FORBIDDEN and _QUOTA.search(reason or "")
    advice = "The Hub refused the push to {repo}" if is_quota else _ADVICE.get(status)
    parts = [advice.format(repo=repo) if advice else f"The Hub refused: {detail}"]
    if reason and advice:
        parts.append(f"It says: {reason.rstrip('.')}")
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        wait = answered and _seconds_to_wait(answered.response.headers)
        parts.append(_advice_to_wait(wait))
    return f"{'. '.join(parts)}. No push is ever left half applied, and pushing again is safe."
