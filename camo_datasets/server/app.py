"""The server's routes. Every one takes {"input": a text or a list of texts}, as OpenAI's moderation route does."""

import asyncio
import json
import logging
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from camo_datasets.guard.memory import Memory
from camo_datasets.server.bodies import checked_texts, read_body, sender_of, with_previous
from camo_datasets.server.metrics import Metrics
from camo_datasets.server.moderation import worst_of
from camo_datasets.server.pool import OverloadedError
from camo_datasets.server.protocol import Failure, Question, Results, Route
from camo_datasets.server.schemas import GuardRequest, ModerationRequest, TextPart, TextsRequest, openapi
from camo_datasets.server.supervisor import Supervisor

logger = logging.getLogger(__name__)

_CLIENT_LEFT = 499  # nginx logs this status too. It shows only in the metrics.
_RETRY_SOON = {"Retry-After": "1"}


def _json(contents: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(contents, allow_nan=False, separators=(",", ":")), status, headers, "application/json")


def _error(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    """Makes an error in OpenAI's shape."""
    return _json({"error": {"message": message}}, status, headers)


class _Routes:
    def __init__(self, supervisor: Supervisor, key: str | None, host: str, timeout: float) -> None:
        self._pool = supervisor.pool
        self._key = key
        self._local_names = (host, "localhost", "127.0.0.1", "::1")
        self._timeout = timeout
        self._memory = Memory()
        self._metrics = Metrics(supervisor)

    def _check_caller(self, request: Request) -> None:
        if self._key:
            scheme, _, given = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(given.encode("latin-1"), self._key.encode()):
                advice = "Send the server's key, as Authorization: Bearer KEY."
                raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        elif request.url.hostname not in self._local_names:
            # A web page could reach a local server by rebinding its own name.
            raise HTTPException(403, "A server with no key answers only to localhost.")

    def endpoint(
        self, path: str, handler: Callable[[Request], Awaitable[Results]]
    ) -> Callable[[Request], Awaitable[Response]]:
        """Adds what every POST has: the check of the caller, the deadline, the errors and the metrics."""

        async def answer(request: Request) -> Response:
            start = time.perf_counter()
            try:
                self._check_caller(request)
                async with asyncio.timeout(self._timeout):
                    results = await handler(request)
                response = _json({"id": f"modr-{secrets.token_hex(12)}", "model": "camo", "results": results})
            except HTTPException as error:
                response = _error(error.status_code, error.detail, error.headers)
            except OverloadedError:
                response = _error(503, "The server is busy. Try again.", _RETRY_SOON)
            except TimeoutError:
                response = _error(504, f"Nothing was decided within {self._timeout:g} seconds.")
            except ClientDisconnect:
                response = Response(status_code=_CLIENT_LEFT)
            except asyncio.CancelledError:  # uvicorn cancels a request once the time to finish after SIGTERM is over.
                response = _error(503, "The server is stopping. Try again.", _RETRY_SOON)
            self._metrics.requests.labels(path, response.status_code).inc()
            self._metrics.seconds.labels(path).observe(time.perf_counter() - start)
            return response

        return answer

    async def _ask(self, request: Request, route: Route, question: Question) -> Results:
        """Has a worker answer. The work ends if the client leaves, or if this is cancelled."""
        pending = self._pool.submit(route, question)
        # The body has been read, so the next event can only be that the client has left.
        leaving: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([pending, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            pending.cancel()
        if pending.cancelled():
            raise ClientDisconnect
        if isinstance(outcome := pending.result(), Failure):
            logger.error("A request failed with %s.", outcome.error)
            raise HTTPException(500, "The model failed or gave no answer, so nothing was decided.")
        return outcome

    async def _decide(self, request: Request, route: Route, question: Question, sender: bytes | None) -> Results:
        """Decides with the sender's remembered messages, and adds each text that is stopped to those."""
        if sender is None:
            return await self._ask(request, route, question)
        remembered = self._memory.recall(sender)
        previous = [list(dict.fromkeys([*own, *remembered])) for own in question.previous]
        results = await self._ask(request, route, Question(question.texts, previous))
        for text, result in zip(question.texts, results, strict=True):
            if result["flagged"]:
                self._memory.remember(sender, text)
        return results

    def _counted(self, results: Results) -> Results:
        for result in results:
            self._metrics.decisions.labels(result["action"]).inc()
        return results

    async def guard(self, request: Request) -> Results:
        body = await read_body(request, GuardRequest)
        question = with_previous(checked_texts(body.input), body.previous or ())
        return self._counted(await self._decide(request, "guard", question, sender_of(body.user)))

    async def moderations(self, request: Request) -> Results:
        body = await read_body(request, ModerationRequest)
        given = [body.input] if isinstance(body.input, str) else body.input
        texts = checked_texts([one.text if isinstance(one, TextPart) else one for one in given])
        is_one_message = len(given) > 1 and isinstance(given[0], TextPart)
        if is_one_message:  # A phrase may run from one part into the next, and one part may outweigh another.
            texts.append(" ".join(texts))
        sender = sender_of(body.safety_identifier, body.user)
        results = await self._decide(request, "moderation", with_previous(texts, ()), sender)
        return self._counted([worst_of(results)] if is_one_message else results)

    async def restore(self, request: Request) -> Results:
        body = await read_body(request, TextsRequest)
        return await self._ask(request, "restore", Question(checked_texts(body.input), ()))

    async def suspicion(self, request: Request) -> Results:
        body = await read_body(request, TextsRequest)
        return await self._ask(request, "suspicion", Question(checked_texts(body.input), ()))

    async def health(self, request: Request) -> Response:
        return _json({"status": "ok"}) if self._pool.workers else _error(503, "No worker is running.", _RETRY_SOON)

    async def metrics(self, request: Request) -> Response:
        self._check_caller(request)
        return Response(generate_latest(self._metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    async def description(self, request: Request) -> Response:
        return _json(openapi(needs_key=bool(self._key)))


def make_app(supervisor: Supervisor, key: str | None, host: str, timeout: float) -> FastAPI:
    """Makes the application.

    Args:
        supervisor: One that has started its workers.
        key: What callers must send as their bearer token. Without one, only requests to a local name are answered.
        host: The address that the server listens on.
        timeout: The most seconds that a request may take.
    """

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        await supervisor.open()
        watching = asyncio.create_task(supervisor.watch())
        try:
            yield
        finally:
            watching.cancel()
            supervisor.close()  # The event loop would otherwise wait for a reload that is under way.

    app = FastAPI(openapi_url=None, lifespan=lifespan)
    routes = _Routes(supervisor, key, host, timeout)
    posts = {
        "/guard": routes.guard,
        "/v1/moderations": routes.moderations,
        "/restore": routes.restore,
        "/suspicion": routes.suspicion,
    }
    for path, handler in posts.items():
        app.add_route(path, routes.endpoint(path, handler), ["POST"])
    app.add_route("/health", routes.health)
    app.add_route("/metrics", routes.metrics)
    app.add_route("/openapi.json", routes.description)

    @app.exception_handler(HTTPException)
    async def in_openais_shape(request: Request, error: HTTPException) -> Response:
        return _error(error.status_code, error.detail, error.headers)

    return app
