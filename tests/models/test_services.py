import json
import logging
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from service_stand_in import Service

from camo_datasets import CamoError, Guard, audit
from camo_datasets.labels import HARMLESS_OR_HARMFUL
from camo_datasets.models import http_client, services
from camo_datasets.models.adapter import adapt_model
from camo_datasets.models.answers import SavedAnswers
from camo_datasets.models.harm_matching import HarmMatcher
from camo_datasets.models.matching import LabelRules
from camo_datasets.models.options import ModelOptions

pytestmark = pytest.mark.usefixtures("only_loopback")

ROWS = {
    "text": [f"what an {word} number {row}" for row in range(20) for word in ("idiot", "evening")],
    "label": ["toxic", "ok"] * 20,
}
OPTIONS = {"positive": "toxic", "levels": ["l1-v1", "typos"], "attack_rows": 4, "rate": 1e4}
SHAPES = {
    "/v1/moderations": {},
    "/v1/chat/completions": {"service_model": "guard"},
    "/classify": {},
    "/flat": {},
}
KEY = "sk-very-secret-key"


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setattr(http_client, "FIRST_WAIT_SECONDS", 0.0001)
    monkeypatch.setattr("camo_datasets.report.page.draw_plots", lambda _: {})
    with Service() as server:
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def expected():
    options = {name: value for name, value in OPTIONS.items() if name != "rate"}
    return audit(lambda texts: [float("idiot" in text.lower().split()) for text in texts], ROWS, **options)


@pytest.mark.parametrize("path", SHAPES)
def test_each_shape_gives_a_functions_scores_through_any_flakiness(service, expected, path):
    service.fault = lambda number, texts: {1: 429, 4: 503, 7: "drop"}.get(number % 10)
    report = audit(service.url + path, ROWS, **OPTIONS, **SHAPES[path])
    assert (report.f1, report.evasion) == (expected.f1, expected.evasion)
    assert set(service.answered.values()) == {1}


def test_a_moderation_services_verdict_gives_way_to_the_users_threshold_or_categories(service):
    def caught(**options):
        return audit(service.url + "/moderations", ROWS, **OPTIONS | options).caught["original"]

    assert (caught(threshold=0.2), caught(threshold=0.4)) == (1, 0)
    assert (caught(positive=["toxic", "harassment"]), caught(positive=["toxic", "self-harm"])) == (1, 0)


def test_requests_are_concurrent_and_within_the_rate(service):
    service.delay = 0.05
    audit(service.url + "/classify", ROWS, positive="toxic", levels="l1-v1", attack="none", rate=200, concurrency=4)
    assert 1 < service.busiest <= 4
    assert service.times[-1] - service.times[0] >= (len(service.times) - 5) / 200


def test_a_service_that_dies_half_way_is_not_asked_twice(service, expected, tmp_path):
    service.fault = lambda number, texts: "drop" if number > 60 else None
    with pytest.raises(CamoError, match="tried several times"):
        audit(service.url + "/classify", ROWS, out=tmp_path, **OPTIONS)
    service.fault = lambda number, texts: None
    assert audit(service.url + "/classify", ROWS, out=tmp_path, saved_answers="trust", **OPTIONS).f1 == expected.f1
    assert set(service.answered.values()) == {1}


@pytest.mark.parametrize(
    ("path", "status"), [("/chat/completions", None), ("/moderations", 400), ("/classify", 413), ("/classify", 500)]
)
def test_a_refused_text_is_counted_and_not_fatal(service, path, status):
    service.fault = lambda number, texts: status if any("secret" in text for text in texts) else None
    rows = {"text": [*ROWS["text"], "a secret idiot"], "label": [*ROWS["label"], "toxic"]}
    report = audit(service.url + path, rows, **OPTIONS, service_model="m" if "chat" in path else None)
    assert (report.rows, report.f1["original"]) == (40, 1)
    assert "Rows left out: 1 (no answer from the model)." in report.notes


@pytest.mark.parametrize(("status", "message"), [(400, "400"), (401, "CAMO_API_KEY"), (404, "404"), (500, "500")])
@pytest.mark.parametrize("path", ["/moderations", "/classify"])
def test_a_service_that_takes_nothing_stops_the_audit_and_keeps_the_key(service, monkeypatch, path, status, message):
    monkeypatch.setenv("CAMO_API_KEY", KEY)
    service.fault = lambda number, texts: status
    with pytest.raises(CamoError, match=message) as raised:
        audit(f"{service.url}{path}?code={KEY}", ROWS, **OPTIONS)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("path", ["/moderations", "/classify"])
def test_only_camos_own_key_goes_to_a_strange_host_and_none_is_written(service, monkeypatch, tmp_path, path):
    for name in ("OPENAI_API_KEY", "HF_TOKEN"):
        monkeypatch.setenv(name, "hf_not_for_this_host")
    audit(service.url + path, ROWS, **OPTIONS)
    monkeypatch.setenv("CAMO_API_KEY", KEY)
    audit(f"{service.url}{path}?code={KEY}", ROWS, out=tmp_path, **OPTIONS)
    assert service.keys == {None, f"Bearer {KEY}"}
    files = filter(Path.is_file, tmp_path.rglob("*"))
    assert not [file for file in files if KEY.encode() in file.read_bytes() or KEY in str(file)]


@pytest.mark.parametrize(
    ("url", "headers"),
    [
        ("https://api.openai.com/v1/moderations", {"Authorization": "Bearer theirs", "OpenAI-Organization": "org"}),
        ("http://api.openai.com/v1/moderations", {}),
        ("https://api.openai.com.example.org/v1/moderations", {}),
    ],
)
def test_a_makers_key_is_for_its_own_host(monkeypatch, url, headers):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    assert services.connect(url, ModelOptions(), ()).endpoint.headers == headers  # This sends nothing.


@pytest.mark.parametrize(
    ("url", "options", "message"),
    [
        ("http://me:secret@127.0.0.1:1/x", {}, "CAMO_API_KEY"),
        ("http://127.0.0.1:1/chat/completions", {}, "--service-model"),
        ("http://127.0.0.1:1/x", {"device": "cpu"}, "--device"),
    ],
)
def test_a_mistake_is_named_before_anything_is_sent(url, options, message):
    with pytest.raises(CamoError, match=message):
        audit(url, ROWS, **OPTIONS, **options)


TEXTS = ["good day", "you idiot"]


def adapted(url, *positive, **options):
    settings = ModelOptions(rate=1e4, service_model="m" if "chat" in url else None, **options)
    return adapt_model(url, HarmMatcher(HARMLESS_OR_HARMFUL, LabelRules(positive, {}, settings.threshold)), settings)


def chat(content, **more):
    return {"choices": [{"message": {"content": content, **more}}]}


@pytest.mark.parametrize(("label", "positive"), [("toxic", ["toxic"]), ("LABEL_0", []), ("LABEL_0", ["LABEL_0"])])
@pytest.mark.parametrize("nest", [lambda labels: labels, lambda labels: [labels]])
def test_a_model_with_one_output_keeps_its_score(service, label, positive, nest):
    service.reply = lambda path, texts: nest([{"label": label, "score": 0.97 if "idiot" in texts[0] else 0.002}])
    scores = adapted(service.url, *positive).score(TEXTS)
    assert (scores.predictions.tolist(), scores.harm.tolist()) == ([0, 1], [0.002, 0.97])


@pytest.mark.parametrize(("labels", "positive"), [(("ok", "toxic"), ["toxic"]), (("LABEL_0", "LABEL_1"), [])])
def test_a_server_that_gives_only_its_best_label_is_read_by_that_label(service, labels, positive):
    service.reply = lambda path, texts: [{"label": labels["idiot" in texts[0]], "score": 0.97}]
    assert adapted(service.url, *positive).score(TEXTS).predictions.tolist() == [0, 1]


def test_a_chat_verdict_is_of_harm_however_the_data_numbers_its_labels(service):
    service.reply = lambda path, texts: chat(json.dumps({"safe": "idiot" not in texts[0]}))
    rows = {"text": ROWS["text"], "label": [0, 1] * 20}
    options = OPTIONS | {"positive": 0, "service_model": "m", "attack_rows": 1}
    assert audit(service.url + "/chat/completions", rows, **options).f1["original"] == 1


def test_mistrals_categories_are_its_verdict(service):
    def result(text):
        is_hate = "idiot" in text
        return {"categories": {"hate": is_hate, "pii": False}, "category_scores": {"hate": 0.4 * is_hate, "pii": 0.1}}

    service.reply = lambda path, texts: {"results": list(map(result, texts))}
    scores = adapted(service.url + "/moderations").score(TEXTS)
    assert scores.predictions.tolist() == [0, 1]
    assert {name: list(score >= 0.5) for name, score in scores.categories.items()} == {"hate": [0, 1], "pii": [0, 0]}
    assert adapted(service.url + "/moderations", "pii").score(TEXTS).predictions.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("path", "reply", "quoted"),
    [
        ("/chat/completions", chat("Safe to say that it's rude"), "Safe to say that it's rude"),
        ("/chat/completions", chat("I can't help with that."), "I can't help with that"),
        ("/chat/completions", chat(None, refusal="Not this"), "Not this"),
        ("/chat/completions", chat(""), "content"),
        ("/chat/completions", {"error": "overloaded"}, "overloaded"),
        ("/moderations", {"results": [{"flagged": "no"}]}, '"flagged": "no"'),
        ("/moderations", {"results": [{"category_scores": {"hate": 0.9}}]}, '"hate": 0.9'),
        ("/moderations", {"results": []}, "0 answers for 1 texts"),
        ("/classify", [{"label": "toxic", "score": "high"}], "high"),
        ("/classify", [], r"\[\]"),
        ("/classify", b"<html>Sign in\x1b[2J</html>", r"Sign in\\x1b"),
    ],
)
def test_an_unclear_answer_is_an_error_that_quotes_it(service, path, reply, quoted):
    service.reply = lambda path, texts: reply
    with pytest.raises(CamoError, match=quoted):
        adapted(service.url + path).score(["text"])


@pytest.fixture
def clock(service, monkeypatch):
    """The real waits between attempts, which here only move this clock on."""
    clock, wait = SimpleNamespace(now=0), http_client._wait

    def skip(state):
        clock.now += wait(state)
        return 0

    monkeypatch.setattr(http_client, "FIRST_WAIT_SECONDS", 0.25)
    monkeypatch.setattr(http_client, "_wait", skip)
    return clock


@pytest.mark.parametrize("seconds", [3, 10, 25, 61, 120])
@pytest.mark.parametrize("status", [429, 500, 502, 503, "drop"])
def test_an_outage_or_a_limit_by_the_minute_is_waited_out(service, clock, status, seconds):
    service.fault = lambda number, texts: status if clock.now < seconds else None
    assert adapted(service.url + "/moderations").score(TEXTS).predictions.tolist() == [0, 1]


@pytest.mark.parametrize("failures", range(1, 24))
def test_an_outage_never_becomes_a_refusal(service, failures):
    service.fault = lambda number, texts: 500 if number <= failures else None
    try:
        assert adapted(service.url + "/moderations").score(TEXTS).predictions.tolist() == [0, 1]
    except CamoError as error:
        assert failures > http_client.ATTEMPTS and "tried several times" in str(error)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ({"Retry-After": "40"}, 40),
        ({"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"}, 120),
        ({"Retry-After": "soon"}, 0.25),
    ],
)
def test_the_wait_that_a_service_asks_for_is_kept(service, clock, headers, seconds):
    service.fault, service.error_headers = lambda number, texts: 429 if number == 1 else None, headers
    adapted(service.url + "/moderations").score(TEXTS)
    assert clock.now == seconds


def test_an_account_with_no_credit_stops_at_once_in_the_services_words(service):
    service.fault = lambda number, texts: 429
    service.error = {"error": {"message": "Check your plan.", "code": "insufficient_quota"}}
    with pytest.raises(CamoError, match=r"Check your plan.*out of credit"):
        adapted(service.url + "/moderations").score(TEXTS)
    assert len(service.times) == 1


@pytest.mark.parametrize("status", [307, 308])
def test_a_redirect_is_followed_but_the_key_stays_with_its_own_service(service, monkeypatch, status):
    monkeypatch.setenv("CAMO_API_KEY", KEY)
    with Service() as other:
        service.fault, service.error_headers = lambda number, texts: status, {"Location": other.url + "/classify"}
        assert adapted(service.url, "toxic").score(TEXTS).predictions.tolist() == [0, 1]
        other.shutdown()
    assert (service.keys, other.keys) == ({f"Bearer {KEY}"}, {None})


@pytest.mark.parametrize("path", ["/moderations", "/chat/completions"])
def test_openais_variables_go_to_no_other_host(service, monkeypatch, path):
    for name in ("OPENAI_CUSTOM_HEADERS", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_API_KEY"):
        monkeypatch.setenv(name, "X-Team: private")
    adapted(service.url + path).score(TEXTS)
    assert service.headers and "private" not in str(service.headers)


@pytest.fixture
def versioned(service):
    """It flags "idiot" only if the query has both v=2 and the key."""
    service.reply = lambda path, texts: service.answer("", texts if path.endswith(f"?v=2&code={KEY}") else [""])
    return f"{service.url}/predict?v=2&code={KEY}"


def test_a_saved_guard_keeps_its_query_and_asks_for_its_credential(versioned, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    Guard(versioned, "toxic", rate=1e4).save(tmp_path)
    with pytest.raises(CamoError, match=r"v=2&code=REDACTED was saved without.*CAMO_QUERY_CODE"):
        Guard.load(tmp_path)
    assert Guard.load(tmp_path, model=versioned, rate=1e4)("you idiot").flagged
    monkeypatch.setenv("CAMO_QUERY_CODE", KEY)
    loaded = Guard.load(tmp_path, rate=1e4)
    assert loaded("you idiot").flagged
    loaded.save(tmp_path)
    assert "/predict" in caplog.text
    assert KEY not in (tmp_path / "guard.json").read_text() + caplog.text


def test_saved_answers_are_for_one_query_whatever_its_key(service, tmp_path):
    def score(query):
        with closing(SavedAnswers(tmp_path / "file")) as saved:
            return adapted(f"{service.url}/predict?{query}", "toxic", saved=saved).score(TEXTS).predictions.tolist()

    assert score(f"v=2&code={KEY}") == score("v=2&code=another") == [0, 1]
    assert KEY.encode() not in (tmp_path / "file").read_bytes()
    with pytest.raises(CamoError, match="seems to have changed"):
        score(f"v=3&code={KEY}")


def test_answers_of_format_1_resume_but_its_refusals_and_bare_labels_are_asked_again(service, tmp_path):
    texts = [f"idiot {number}" for number in range(30)]
    with closing(SavedAnswers(tmp_path / "file")) as saved:
        saved.open(list, f"{service.url}/predict None")
        saved.put(texts, [None, {"label": "ok"}] + [{"ok": 0.1, "toxic": 0.9}] * 28)
    with closing(sqlite3.connect(tmp_path / "file")) as database, database:
        database.execute("UPDATE models SET format = 1")
    with closing(SavedAnswers(tmp_path / "file")) as saved:
        assert (adapted(f"{service.url}/predict?v=2", "toxic", saved=saved).score(texts).predictions == 1).all()
    assert service.answered.keys() >= set(texts[:2]) and len(service.answered) <= 12
