"""The server, on 127.0.0.1."""

import asyncio
import logging
import os
import re
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import openai
import pytest
import uvicorn

from camo_datasets import Guard
from camo_datasets.cli import main
from camo_datasets.cli.server import app
from camo_datasets.cli.server.batcher import MOST_WAITING_TEXTS, Batcher, OverloadedError

pytestmark = pytest.mark.usefixtures("only_loopback")


def model(texts):
    if any("explode" in text for text in texts):
        raise RuntimeError(f"can't take {texts}")
    return [None if "refuse" in text else 0.9 if "idiot" in text else 0.1 for text in texts]


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(key=None):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = uvicorn.Server(uvicorn.Config(app.make_app(Guard(model), key), log_config=None))
            (thread := threading.Thread(target=server.run, args=([listener],))).start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            return stack.enter_context(httpx2.Client(base_url=url, timeout=30, trust_env=False))

        yield start


def test_the_routes_answer_as_the_library_does(serve):
    client, guard, text = serve(), Guard(model), "you 1d10t"
    edits = [{"start": 4, "end": 9, "replacement": "idiot", "technique": "glyphs"}]

    def answer(route):
        return client.post(route, json={"input": text}).json()["results"]

    assert answer("/guard") == [{"score": 0.9, "flagged": True, "reading": "you idiot", "edits": edits}]
    assert answer("/restore") == [{"text": "you idiot", "edits": edits}]
    assert answer("/suspicion") == [{"suspicion": guard.restorer.suspicion([text])[0]}]
    assert client.get("/health").json() == {"status": "ok"}


def test_openais_client_works_and_needs_the_key(serve):
    client = serve("s3cret")
    moderations = openai.OpenAI(base_url=f"{client.base_url}/v1", api_key="s3cret").moderations
    for given in (["you 1d10t", "hello"], [{"type": "text", "text": "1d10t"}, {"type": "text", "text": "hello"}]):
        results = moderations.create(input=given, model="omni-moderation-latest").results
        assert [(one.flagged, one.category_scores.harmful) for one in results] == [(True, 0.9), (False, 0.1)]
    with pytest.raises(openai.AuthenticationError):
        openai.OpenAI(base_url=f"{client.base_url}/v1", api_key="other").moderations.create(input="hello")
    assert client.post("/restore", json={"input": "a"}).status_code == 401
    assert client.get("/health").status_code == 200


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"json": {"input": ["a"] * (app.MOST_TEXTS + 1)}}, 413),
        ({"json": {"input": "a" * (app.MOST_CHARACTERS + 1)}}, 413),
        ({"json": {"input": "a", "padding": " " * app.MOST_BYTES}}, 413),
        ({"content": iter([b" " * app.MOST_BYTES, b"{}"]), "headers": {"content-type": "application/json"}}, 413),
        ({"json": {"input": [{"type": "image_url", "image_url": {"url": "x"}}]}}, 400),
        ({"json": {"input": [1]}}, 400),
        ({"content": rb'{"input": "\ud83d"}', "headers": {"content-type": "application/json"}}, 400),
        ({"content": b'{"input": "a"}'}, 415),
        ({"json": {"input": "a"}, "headers": {"host": "rebound.test"}}, 403),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(serve, request_, status):
    response = serve().post("/guard", **request_)
    assert response.status_code == status and response.json()["error"]["message"]


def test_a_failure_is_an_error_for_its_own_request_alone_and_no_text_is_logged(serve, caplog):
    client, texts = serve(), ["private explode", "private refuse", *(f"private idiot {n}" for n in range(20))]
    with caplog.at_level(logging.DEBUG), ThreadPoolExecutor(len(texts)) as pool:
        responses = list(pool.map(lambda text: client.post("/v1/moderations", json={"input": text}), texts))
    assert [one.status_code for one in responses] == [500, 500] + [200] * 20
    assert "RuntimeError" in caplog.text and "private" not in caplog.text + responses[0].text


def test_waiting_requests_share_a_batch_and_too_many_are_shed():
    sizes = []

    def work(texts):
        sizes.append(len(texts))
        return [text.upper() for text in texts]

    async def requests():
        batcher = Batcher()
        first = await asyncio.gather(*(batcher.run(work, [f"a{n}"]) for n in range(50)))
        flood = (batcher.run(work, ["b"] * (MOST_WAITING_TEXTS // 2)) for _ in range(3))
        return first, await asyncio.gather(*flood, return_exceptions=True), await batcher.run(work, ["c"])

    first, flood, after = asyncio.run(requests())
    assert (sizes[0], first, after) == (50, [[f"A{n}"] for n in range(50)], ["C"])
    assert [isinstance(one, OverloadedError) for one in flood] == [False, False, True]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "example.test"])
def test_any_address_but_loopback_needs_a_key(host, monkeypatch, capsys):
    monkeypatch.setenv("CAMO_SERVE_KEY", " ")
    monkeypatch.setattr(socket, "create_server", None)  # Nothing may be bound.
    assert main(["serve", "terms.txt", "--host", host]) == 2
    assert "CAMO_SERVE_KEY" in capsys.readouterr().err


def test_the_command_serves_a_blocklist_on_loopback(tmp_path):
    (tmp_path / "terms.txt").write_text("idiot\n")
    (tmp_path / "ok.csv").write_text("text\nhello\n")
    command = [sys.executable, "-m", "camo_datasets", "serve", "terms.txt", "--port=0", "--calibrate=ok.csv"]
    environment = {name: value for name, value in os.environ.items() if name != "CAMO_SERVE_KEY"}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            answer = httpx2.post(f"{url}/guard", json={"input": "you idoit"}, timeout=30, trust_env=False).json()
        finally:
            server.terminate()
    assert answer["results"][0]["flagged"]
