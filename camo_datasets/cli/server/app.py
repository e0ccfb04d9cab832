"""The server's routes. Every one takes {"input": a text or a list of texts}, as OpenAI's moderation route does."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from camo_datasets.cli.server.batcher import Batcher, OverloadedError, Work
from camo_datasets.engine.edits import Edit
from camo_datasets.guard import Decision, Guard

logger = logging.getLogger(__name__)

MOST_BYTES, MOST_TEXTS, MOST_CHARACTERS = 1_000_000, 256, 50_000  # In one request.
_CATEGORY = "harmful"


class _TextPart(BaseModel):
    type: Literal["text"]
    text: str


class _Body(BaseModel):
    input: str | list[str] | list[_TextPart]


def _edits(edits: Sequence[Edit]) -> list[dict[str, Any]]:
    return [edit._asdict() for edit in edits]


def _moderation(decision: Decision) -> dict[str, Any]:
    """OpenAI's own categories are left out, since a false there would say more than the model knows."""
    return {
        "flagged": decision.flagged,
        "categories": {_CATEGORY: decision.flagged},
        "category_scores": {_CATEGORY: decision.score},
        "category_applied_input_types": {_CATEGORY: ["text"]},
    }


async def _read_texts(request: Request) -> list[str]:
    """FastAPI would read a body of any size before it checked it."""
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    too_large, body = HTTPException(413, f"A request may have up to {MOST_BYTES:,} bytes."), bytearray()
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_BYTES:
                raise too_large
        given = _Body.model_validate_json(body).input
    except (ValidationError, ClientDisconnect):
        raise HTTPException(400, 'The body must be {"input": a text or a list of texts}, in valid Unicode.') from None
    texts = [given] if isinstance(given, str) else [one if isinstance(one, str) else one.text for one in given]
    if len(texts) > MOST_TEXTS or sum(map(len, texts)) > MOST_CHARACTERS:
        raise HTTPException(413, f"A request may have up to {MOST_TEXTS} texts, and {MOST_CHARACTERS:,} characters.")
    return texts


def _check_caller(request: Request, key: str | None, local_names: Sequence[str]) -> None:
    if key:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode("latin-1"), key.encode()):
            raise HTTPException(
                401, "Send the server's key, as Authorization: Bearer KEY.", {"WWW-Authenticate": "Bearer"}
            )
    elif request.url.hostname not in local_names:  # A web page could reach a local server by rebinding its own name.
        raise HTTPException(403, "A server with no key answers only to localhost.")


def make_app(guard: Guard, key: str | None, host: str = "127.0.0.1") -> FastAPI:
    """The application, for any ASGI server.

    Args:
        guard: It decides, and its restorer restores.
        key: What callers must send as their bearer token. Without one, only requests to a local name are answered.
        host: The address that the server listens on.
    """
    app, batcher = FastAPI(openapi_url=None), Batcher()

    def route(work: Work, as_json: Callable[[Any], Any]) -> Callable[[Request], Awaitable[JSONResponse]]:
        async def answer(request: Request) -> JSONResponse:
            _check_caller(request, key, (host, "localhost", "127.0.0.1", "::1"))
            texts = await _read_texts(request)
            try:
                results = await batcher.run(work, texts)
            except OverloadedError:
                raise HTTPException(503, "The server is busy. Try again.", {"Retry-After": "1"}) from None
            except Exception as error:  # Its message may quote a text.
                logger.error("A request failed with %s.", type(error.__cause__ or error).__name__)
                raise HTTPException(500, "The model failed or gave no answer, so nothing was decided.") from None
            request_id = f"modr-{secrets.token_hex(12)}"
            return JSONResponse({"id": request_id, "model": "camo", "results": list(map(as_json, results))})

        return answer

    app.post("/v1/moderations")(route(guard.batch, _moderation))
    app.post("/guard")(route(guard.batch, Decision.to_dict))
    app.post("/restore")(route(guard.restorer.batch, lambda one: {"text": one.text, "edits": _edits(one.edits)}))
    app.post("/suspicion")(route(guard.restorer.suspicion, lambda suspicion: {"suspicion": suspicion}))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.exception_handler(HTTPException)
    async def in_openais_shape(request: Request, error: HTTPException) -> JSONResponse:
        return JSONResponse({"error": {"message": error.detail}}, error.status_code, error.headers)

    return app
