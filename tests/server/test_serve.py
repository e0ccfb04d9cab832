"""The server as the command runs it, on 127.0.0.1."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
import jsonschema
import openai
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from camo_datasets import Guard
from camo_datasets.cli import main
from camo_datasets.server import bodies, moderation
from camo_datasets.server.recipe import Recipe

pytestmark = pytest.mark.usefixtures("only_loopback")

ROOT = Path(__file__).parents[2]
JSON = {"content-type": "application/json"}
LABELS = ["toxic", "threat"]
# A text with "wait NAME" keeps the model busy for as long as a file of that name exists.
MODEL = """
import re, time
from pathlib import Path

def score(texts):
    if any("explode" in text for text in texts):
        raise RuntimeError(f"can't take {texts}")
    for name in re.findall(r"wait (\\w+)", " ".join(texts)):
        while Path(name).exists():
            Path(f"{name}.started").touch()
            time.sleep(0.01)
    return [
        None if "refuse" in text
        else {"toxic": 0.9 if "idiot" in text or "moron" in text else 0.1, "threat": 0.8 if "kill" in text else 0.02}
        for text in texts
    ]
"""


def until(condition):
    """Waits for something that must happen. The limit only keeps a failure from hanging."""
    limit = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < limit
        time.sleep(0.02)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    def __init__(self, folder, process, client):
        self.folder, self.process, self.client = folder, process, client

    def results(self, text, path="/guard", **fields):
        response = self.client.post(path, content=json.dumps({"input": text, **fields}), headers=JSON)
        assert response.status_code == 200, response.text
        return response.json()["results"]

    def actions(self, text, path="/guard", **fields):
        return [result["action"] for result in self.results(text, path, **fields)]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.client.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(one.value for one in samples if one.name == name and labels.items() <= one.labels.items())

    def log(self):
        return (self.folder / "log").read_text()

    def workers(self):
        children = psutil.Process(self.process.pid).children
        until(lambda: len(children()) == self.metric("camo_workers") + 1)  # The other is Python's resource tracker.
        return [one for one in children() if "spawn_main" in " ".join(one.cmdline())]

    @contextmanager
    def waiting(self, name, padding=""):
        """Has the model work on a request until the block ends."""
        (self.folder / name).touch()
        with ThreadPoolExecutor(1) as thread:
            try:
                response = thread.submit(self.client.post, "/guard", json={"input": f"wait {name} {padding}"})
                until((self.folder / f"{name}.started").exists)
                yield response
            finally:
                (self.folder / name).unlink()


@contextmanager
def serving(folder, *arguments, key=""):
    command = [sys.executable, "-m", "camo_datasets", "serve", *arguments, "--port=0"]
    environment = os.environ | {"CAMO_SERVE_KEY": key, "ORT_DISABLE_TELEMETRY": "1", "PYTHONPATH": str(ROOT)}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stderr=log) as process,
    ):

        def address():
            assert process.poll() is None, (folder / "log").read_text()
            return re.search(r"http://127.0.0.1:\d+(?=\n)", (folder / "log").read_text())

        try:
            headers = {"authorization": f"Bearer {key}"} if key else {}
            with httpx2.Client(base_url=until(address)[0], headers=headers, timeout=120, trust_env=False) as client:
                yield Server(folder, process, client)
        finally:
            process.terminate()


def serving_the_model(folder, *arguments, key=""):
    (folder / "my_model.py").write_text(MODEL)
    return serving(folder, "my_model:score", "--positive", *LABELS, *arguments, key=key)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving_the_model(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.mark.slow
def test_the_routes_answer_as_the_library_does(server):
    exec(MODEL, names := {})
    guard, texts = Guard(names["score"], LABELS), ["you 1d10t", "hello"]
    assert server.results(texts) == [decision.to_dict() for decision in guard.batch(texts)]
    assert server.actions(texts) == ["block", "allow"]
    edits = [{"start": 4, "end": 9, "replacement": "idiot", "technique": "glyphs"}]
    assert server.results(texts[0], "/restore") == [{"text": "you idiot", "edits": edits}]
    assert server.results(texts, "/suspicion") == [{"suspicion": one} for one in guard.restorer.suspicion(texts)]
    assert server.results([]) == []
    assert server.client.get("/health").json() == {"status": "ok"}


def test_each_answer_fits_the_openapi_description(server):
    description = server.client.get("/openapi.json").json()
    posts = {path: methods["post"] for path, methods in description["paths"].items() if "post" in methods}
    assert len(posts) == 4
    for schema in description["components"]["schemas"].values():
        schema["additionalProperties"] = False
    for path, post in posts.items():
        body = {"input": ["you 1d10t", "you idoit", "hello"]}
        answer, refusal = (server.client.post(path, json=one).json() for one in (body, {}))
        parts = [
            (post["requestBody"], body),
            (post["responses"]["200"], answer),
            (post["responses"]["default"], refusal),
        ]
        for part, value in parts:
            jsonschema.validate(value, description | part["content"]["application/json"]["schema"])


def test_openais_client_gets_every_category_and_one_result_for_the_parts_of_a_message(server):
    moderations = openai.OpenAI(base_url=f"{server.client.base_url}/v1", api_key="none").moderations
    insult, greeting = moderations.create(input=["you 1d10t", "hello"], model="omni-moderation-latest").results
    openai.types.Moderation.model_validate(insult.to_dict(), strict=True)
    assert {name for name, is_set in insult.categories.to_dict().items() if is_set} == {"harmful", "harassment"}
    assert (insult.category_scores.harassment, insult.category_scores.violence) == (0.9, 0.02)
    assert (insult.category_applied_input_types.harassment, insult.category_applied_input_types.hate) == (["text"], [])
    assert (greeting.flagged, greeting.category_scores.harmful) == (False, 0.1)
    parts = [{"type": "text", "text": text} for text in ("hello", "you 1d10t", "I will kill")]
    (whole,) = moderations.create(input=parts).results
    assert whole.flagged and whole.categories.harassment and whole.categories.violence


def test_the_docs_have_the_whole_mapping_to_openais_categories():
    page = (ROOT / "docs/serving.md").read_text("utf-8")
    for category, labels in moderation.LABELS.items():
        (line,) = re.findall(rf"^\| [^|]*`{category}`.*", page, re.MULTILINE)
        assert re.findall(r"`(\w+)`", line.split("|")[2]) == labels.split()


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ({"json": {"input": ["a"] * (bodies.MOST_TEXTS + 1)}}, 413, "256 texts"),
        ({"json": {"input": "a" * (bodies.MOST_CHARACTERS + 1)}}, 413, "50,000 characters"),
        ({"json": {"input": "a", "padding": " " * bodies.MOST_BYTES}}, 413, "bytes"),
        ({"content": iter([b" " * bodies.MOST_BYTES, b"{}"]), "headers": JSON}, 413, "bytes"),
        ({"json": {"input": "a", "previous": ["b"] * (bodies.MOST_PREVIOUS + 1)}}, 413, "previous"),
        ({"json": {"input": "a", "previous": ["b" * (bodies.MOST_CHARACTERS + 1)]}}, 413, "previous"),
        ({"json": {"input": ["a", "b"], "previous": [["c"]]}}, 400, "1 lists"),
        ({"json": {"input": "a", "previous": "b"}}, 400, "'previous'"),
        ({"json": {"input": "a", "user": True}}, 400, "'user'"),
        ({"json": {"input": "a", "threshold": 0.2}}, 400, "Unknown field 'threshold'"),
        ({"json": {"input": [{"type": "image_url", "image_url": {"url": "x"}}]}}, 400, "'input'"),
        ({"json": {"input": [1]}}, 400, "'input'"),
        ({"json": ["a"]}, 400, "The body must be"),
        ({"content": rb'{"input": "a", "\ud83d": 1}', "headers": JSON}, 400, ""),
        ({"content": b'{"input": "caf\xe9"}', "headers": JSON}, 400, "UTF-8"),
        ({"content": b"[" * 100_000, "headers": JSON}, 400, "JSON"),
        ({"content": b'{"input": "a"}'}, 415, "Content-Type"),
        ({"json": {"input": "a"}, "headers": {"host": "rebound.test"}}, 403, "localhost"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(server, request_, status, cause):
    response = server.client.post("/guard", **request_)
    assert response.status_code == status and cause in response.json()["error"]["message"]


def test_half_an_emoji_fails_nothing_and_moves_no_offset(server):
    cut, other = server.results(["\ud83d you 1d10t", "hello"], previous=["\ud83d"], user="\ud83d")
    assert (cut["reading"], cut["edits"][0]["start"], other["action"]) == ("\ufffd you idiot", 6, "allow")
    assert server.actions([{"type": "text", "text": "idiot \ud83d"}], "/v1/moderations") == ["block"]


def test_previous_messages_go_with_every_text_or_with_each(server):
    texts = ["you total moon", "you total moon"]
    assert server.actions(texts) == ["allow", "allow"]
    assert server.actions(texts, previous=["you total moron"]) == ["hold", "hold"]
    assert server.actions(texts, previous=[[], ["you total moron"]]) == ["allow", "hold"]


def test_a_senders_stopped_messages_are_remembered_for_that_sender_alone_on_every_worker(server):
    for user in ("ann", 7, ""):
        assert server.actions("you total moron", user=user) == ["block"]
    with server.waiting("first_worker"):
        (retry,) = server.results("you total moon", user="ann")
    assert [reason["cause"] for reason in retry["reasons"]] == ["retry"]
    assert server.actions("you total moon", "/v1/moderations", safety_identifier="ann") == ["hold"]
    assert server.actions("you total moon", "/v1/moderations", user="7") == ["hold"]
    assert [server.actions("you total moon", user=user) for user in ("bob", "", None)] == [["allow"]] * 3


def test_a_failure_is_an_error_for_its_own_request_alone_and_no_text_is_logged(server):
    texts = [*(f"private idiot {n}" for n in range(20)), "private explode", "private refuse"]
    before = server.metric("camo_decisions_total", action="block"), server.metric("camo_requests_total", status="500")
    with ThreadPoolExecutor(len(texts)) as threads:
        with server.waiting("one"), server.waiting("other"):  # So that the requests share a batch.
            responses = threads.map(lambda text: server.client.post("/guard", json={"input": text}), texts)
            until(lambda: server.metric("camo_waiting_texts") == len(texts) + 2)
        responses = list(responses)
    assert [one.status_code for one in responses] == [200] * 20 + [500, 500]
    shown = server.log() + server.client.get("/metrics").text + responses[-2].text
    assert "RuntimeError" in shown and "private" not in shown
    assert server.metric("camo_decisions_total", action="block") == before[0] + 20
    assert server.metric("camo_requests_total", status="500") == before[1] + 2


def test_long_requests_leave_a_worker_for_short_ones_and_too_many_are_shed(server):
    texts = ["hello there"] * bodies.MOST_TEXTS
    with ThreadPoolExecutor(7) as threads:
        with server.waiting("long", padding="and so on " * 200):
            queued = [threads.submit(server.actions, texts) for _ in range(7)]
            until(lambda: server.metric("camo_waiting_texts") == 7 * len(texts) + 1)
            assert server.actions("you idiot") == ["block"]
            refusal = server.client.post("/guard", json={"input": texts})
        assert [one.result() for one in queued] == [["allow"] * len(texts)] * 7
    assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "1")


def test_a_long_request_gives_way_to_a_smaller_one_and_ends_when_its_client_leaves(server):
    filler = [f"Here is sentence number {number} of many, which says nothing much. " * 2 for number in range(100)]
    body = json.dumps({"input": ["wait early", *filler, "wait late", *filler[::-1], "wait never"]})
    head = f"POST /guard HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    early, late, never = files = [server.folder / name for name in ("early", "late", "never")]
    for file in files:
        file.touch()
    body = body.replace("sentence number", "sentence NUMBER", 200)  # The two runs of filler are then distinct texts.
    with (
        socket.create_connection(("127.0.0.1", server.client.base_url.port)) as leaver,
        ThreadPoolExecutor(1) as thread,
    ):
        leaver.sendall(f"{head}\r\n\r\n{body}".encode())
        until(early.with_suffix(".started").exists)
        smaller = thread.submit(server.actions, "hello there " * 200)
        until(lambda: server.metric("camo_waiting_texts") == 204)
        early.unlink()
        assert smaller.result() == ["allow"]
        until(late.with_suffix(".started").exists)
    until(lambda: server.metric("camo_requests_total", status="499") == 1)
    late.unlink()
    assert server.actions([*filler, *filler, *filler[:50]]) == ["allow"] * 250  # This needs the same worker.
    assert not never.with_suffix(".started").exists()


@pytest.mark.skipif(not shutil.which("node"), reason="Node isn't installed")
def test_the_docs_call_from_node_works(server):
    (script,) = re.findall(r"```js\n(.*?)```", (ROOT / "docs/serving.md").read_text("utf-8"), re.DOTALL)
    script = script.replace("http://127.0.0.1:8000", str(server.client.base_url))
    assert re.findall(r"https?://([^:/]+)", script) == ["127.0.0.1"]
    done = subprocess.run(["node", "--input-type=module"], input=script, capture_output=True, encoding="utf-8")
    assert done.stdout.strip() == re.findall(r"// Prints: (.*)", script)[0], done.stderr


@pytest.mark.slow
def test_the_key_the_deadline_and_sigterm(tmp_path):
    with serving_the_model(tmp_path, "--workers=1", "--timeout=3", key="s3cret") as server:
        with pytest.raises(openai.AuthenticationError):
            openai.OpenAI(base_url=f"{server.client.base_url}/v1", api_key="other").moderations.create(input="hello")
        statuses = [server.client.get(path, headers={"authorization": ""}) for path in ("/metrics", "/health")]
        assert [one.status_code for one in statuses] == [401, 200]
        with server.waiting("outage") as response:
            assert response.result().status_code == 504
        (worker,) = server.workers()
        with server.waiting("slow") as response:
            for process in (worker, server.process):  # As a service manager does.
                process.send_signal(signal.SIGTERM)
        assert response.result().status_code == 200
        assert server.process.wait(60) == 143
        assert has_ended(worker) and "Traceback" not in server.log()


@pytest.mark.slow
def test_a_saved_guard_is_reloaded_under_load_with_the_memory_kept_unless_it_is_bad(tmp_path):
    (tmp_path / "terms.txt").write_text("moron\n")
    Guard(tmp_path / "terms.txt").save(folder := tmp_path / "guard")
    with serving(tmp_path, "guard", "--workers=1") as server:
        assert server.actions(["you total moron", "you muppet"], user="ann") == ["block", "allow"]
        (old,) = server.workers()
        (folder / "blocklist.txt").write_text("moron\nmuppet\n")
        until(lambda: server.actions("you muppet") == ["block"])  # Any request that fails meanwhile fails the test.
        assert server.actions("you total moon", user="ann") == ["hold"]
        until(lambda: not old.is_running())

        (folder / "guard.json").rename(tmp_path / "aside.json")
        until(lambda: server.metric("camo_reload_failing"))
        assert server.actions("you muppet") == ["block"] and "guard.json can't be read" in server.log()

        Guard(tmp_path / "terms.txt").save(folder)  # Its list is saved as blocklist-2.txt.
        until(lambda: server.actions("you muppet") == ["allow"])
        assert (server.metric("camo_reloads"), server.metric("camo_reload_failing")) == (2, 0)


@pytest.mark.slow
def test_a_blocklist_file_is_reloaded_and_a_lost_worker_is_replaced(tmp_path):
    (tmp_path / "terms.txt").write_text("idiot\n")
    (tmp_path / "ok.csv").write_text("text\nhello\n")
    with serving(tmp_path, "--calibrate=ok.csv", "--lang", "en", "terms.txt") as server:
        assert server.results("you idoit")[0]["flagged"]
        assert server.log().count("Calibrating on only") == 1
        server.workers()[0].kill()
        until(lambda: "A worker has ended" in server.log())
        assert server.actions("you idiot") == ["block"]
        until(lambda: server.metric("camo_workers") == 2)
        (tmp_path / "terms.txt").write_text("muppet\n")
        until(lambda: server.actions(["you idiot", "you muppet"]) == ["allow", "block"])
        workers = server.workers()
        server.process.kill()
        until(lambda: all(map(has_ended, workers)))


def test_the_workers_share_a_services_rate():
    recipe = Recipe("http://127.0.0.1:9/v1/moderations", False, (), (), (), {"rate": 6}, workers=3)
    assert recipe._with_share_of_rate(recipe._open().models[0]).options.rate == 2


def test_a_guard_that_cannot_be_loaded_is_an_ordinary_error(tmp_path, capsys):
    assert main(["serve", str(tmp_path / "missing.txt"), "--port=0", "--workers=1"]) == 2
    assert "missing.txt can't be read" in capsys.readouterr().err


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "example.test"])
def test_any_address_but_loopback_needs_a_key(host, monkeypatch, capsys):
    monkeypatch.setenv("CAMO_SERVE_KEY", " ")
    monkeypatch.setattr(socket, "create_server", None)  # Nothing may be bound.
    assert main(["serve", "terms.txt", "--host", host]) == 2
    assert "CAMO_SERVE_KEY" in capsys.readouterr().err
