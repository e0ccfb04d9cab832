"""Reads a request's body, and refuses one that is malformed or too large."""

import hashlib
import json
from collections.abc import Sequence
from typing import TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException

from camo_datasets.data.reader.records import whole_characters
from camo_datasets.server.protocol import Question

Body = TypeVar("Body", bound=BaseModel)

# These limit one request.
MOST_BYTES = 1_000_000
MOST_TEXTS = 256
MOST_CHARACTERS = 50_000
MOST_PREVIOUS = 20  # Each text may come with this many earlier messages.

_LONGEST_QUOTED_NAME = 40
_SHAPE = 'The body must be {"input": a text or a list of texts}, as JSON in UTF-8.'


def _explained(error: ValidationError, model: type[BaseModel]) -> str:
    """Says what is wrong with a body. Pydantic's own message would quote the texts."""
    problems = error.errors()
    names = [str(problem["loc"][0]) for problem in problems if problem["loc"]]
    if strays := [name for name in names if name not in model.model_fields]:
        return f"Unknown field {strays[0][:_LONGEST_QUOTED_NAME]!r}. This route takes {', '.join(model.model_fields)}."
    if not names:
        return _SHAPE
    return f"The field {names[0]!r} is missing or has the wrong type. {model.model_fields[names[0]].description}"


async def read_body(request: Request, model: type[Body]) -> Body:
    """Reads a body up to the limit. FastAPI would read a body of any size before it checked it."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    too_large = HTTPException(413, f"A request may have up to {MOST_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MOST_BYTES:
            raise too_large
    try:
        return model.model_validate(json.loads(body))  # Pydantic's own parser refuses half an emoji.
    except ValidationError as error:
        raise HTTPException(400, _explained(error, model)) from None
    except (ValueError, RecursionError):
        raise HTTPException(400, _SHAPE) from None


def checked_texts(given: str | Sequence[str]) -> list[str]:
    """Returns the texts, with U+FFFD for each half of an emoji, which leaves every offset as it was."""
    texts = [given] if isinstance(given, str) else given
    if len(texts) > MOST_TEXTS or sum(map(len, texts)) > MOST_CHARACTERS:
        raise HTTPException(413, f"A request may have up to {MOST_TEXTS} texts, and {MOST_CHARACTERS:,} characters.")
    return list(map(whole_characters, texts))


def with_previous(texts: list[str], previous: Sequence[str | Sequence[str]]) -> Question:
    """`previous` is one sender's messages, which go with every text, or a list of messages for each text."""
    shared = [one for one in previous if isinstance(one, str)]
    lists = [one for one in previous if not isinstance(one, str)] or [shared]
    if max(map(len, lists)) > MOST_PREVIOUS or sum(len(text) for own in lists for text in own) > MOST_CHARACTERS:
        limit = f"{MOST_PREVIOUS} messages for a text, and {MOST_CHARACTERS:,} characters in all"
        raise HTTPException(413, f"The field 'previous' may have up to {limit}.")
    mended = [list(map(whole_characters, own)) for own in lists]
    if shared or not previous:
        return Question(texts, mended * len(texts))
    if len(mended) != len(texts):
        raise HTTPException(400, f"The field 'previous' has {len(mended)} lists, and there are {len(texts)} texts.")
    return Question(texts, mended)


def sender_of(*ids: str | int | None) -> bytes | None:
    """Returns a digest of the first id that is given, so that a long one takes no more memory.

    An empty id is nobody's.
    """
    given = next((str(one) for one in ids if one not in (None, "")), None)
    return None if given is None else hashlib.sha256(given.encode("utf-8", "surrogatepass")).digest()
