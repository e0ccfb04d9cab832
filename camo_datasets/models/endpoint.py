"""Posts JSON to a service, with its key. No credential gets from here into a message or a log."""

import json
import os
import re
from typing import Any

import httpx2

from camo_datasets.errors import CamoError, printable
from camo_datasets.models.urls import KEY_VARIABLE, credentials_in, without_secrets

# A maker's own variable goes only to the maker's hosts.
_OPENAI_HOST = r"api\.openai\.com"
_HUGGING_FACE_HOST = r"(.+\.)?huggingface\.(co|cloud)"
_MAKERS_KEYS = {_OPENAI_HOST: "OPENAI_API_KEY", _HUGGING_FACE_HOST: "HF_TOKEN"}
_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_TIMEOUT_SECONDS = 60
_MOST_QUOTED = 300


class _QuietURL(httpx2.URL):
    """httpx2 logs the URL of each request, and puts it into errors. This one prints without its query."""

    def __str__(self) -> str:
        return without_secrets(super().__str__())


def _hide_query(request: httpx2.Request) -> None:
    request.url = _QuietURL(request.url)


def _variable(name: str) -> str:
    value = os.environ.get(name, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise CamoError(f"The variable {name} has a character that can't be sent in a header. Copy it again.")
    return value


def _parsed(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
    except httpx2.InvalidURL:
        raise CamoError(f"{printable(without_secrets(url))} isn't a valid URL.") from None
    if parsed.userinfo:
        raise CamoError(f"Don't put a key in the URL. Set the variable {KEY_VARIABLE} instead.")
    return parsed


class Endpoint:
    """A service's URL. Several threads may share it.

    Attributes:
        name: The URL as messages give it.
        headers: What is sent with each request, to say who is asking.
    """

    def __init__(self, url: str) -> None:
        self.url = _parsed(url)
        self.name = without_secrets(url)
        host = self.url.host if self.url.scheme == "https" else ""
        makers = [variable for hosts, variable in _MAKERS_KEYS.items() if re.fullmatch(hosts, host)]
        keys = map(_variable, [KEY_VARIABLE, *makers])
        key = next(filter(None, keys), "")
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        if re.fullmatch(_OPENAI_HOST, host):
            self.headers |= {header: _variable(name) for header, name in _OPENAI_HEADERS.items() if _variable(name)}
        self._secrets = sorted({key, *credentials_in(url)} - {""}, key=len, reverse=True)
        # httpx2 drops the Authorization header where a redirect leads to another host.
        self._client = httpx2.Client(
            headers=self.headers,
            timeout=_TIMEOUT_SECONDS,
            follow_redirects=True,
            event_hooks={"request": [_hide_query]},
        )

    def post(self, body: dict[str, Any]) -> Any:
        """Returns the reply's JSON. A failed request raises one of httpx2's errors."""
        response = self._client.post(self.url, json=body).raise_for_status()
        try:
            return response.json()
        except ValueError:
            raise self.unclear(response.text, "It isn't JSON") from None

    def quote(self, said: Any) -> str:
        """Returns what the service said, as one short line with no credential in it."""
        text = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
        for secret in self._secrets:
            text = text.replace(secret, "…").replace(secret.replace("/", r"\/"), "…")
        text = " ".join(text.split())
        return printable(text if len(text) <= _MOST_QUOTED else f"{text[:_MOST_QUOTED]}…")

    def unclear(self, said: Any, why: str) -> CamoError:
        """Makes the error for a reply that can't be read as a verdict."""
        return CamoError(f"{self.name} gave an unclear answer: '{self.quote(said)}'. {why}.")
