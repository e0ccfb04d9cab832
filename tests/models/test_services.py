from pathlib import Path

import pytest
from service_stand_in import Service

from camo_datasets import CamoError, audit
from camo_datasets.models import patience, services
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
    monkeypatch.setattr(patience, "FIRST_WAIT_SECONDS", 0.001)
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
    assert service.keys == {"Bearer none", f"Bearer {KEY}"}
    files = filter(Path.is_file, tmp_path.rglob("*"))
    assert not [file for file in files if KEY.encode() in file.read_bytes() or KEY in str(file)]


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1/moderations", "theirs"),
        ("http://api.openai.com/v1/moderations", "none"),
        ("https://api.openai.com.example.org/v1/moderations", "none"),
    ],
)
def test_a_makers_key_is_for_its_own_host(monkeypatch, url, key):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    assert services.connect(url, ModelOptions(), ()).key == key  # This sends nothing.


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
