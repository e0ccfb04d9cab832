import pytest

from camo_datasets.models.urls import fingerprint, for_storing, with_credentials

URL = "http://127.0.0.1:1/predict"


@pytest.mark.parametrize(
    "query",
    [
        "v=2&v=3&strict&empty=",
        "api-version=2024-10-21-preview",
        "model=org%2Fllama-guard-3-8b&lang_code=en",
        "max_tokens=5&author=me&keywords=a+b&threshold=0.35",
    ],
)
def test_settings_are_stored_as_they_are(query):
    assert for_storing(f"{URL}?{query}#part") == f"{URL}?{query}"
    assert fingerprint(f"{URL}?{query}") != fingerprint(URL)


@pytest.mark.parametrize(
    "name", "key apiKey api_key APIKEY subscription-key access_token code sig X-Amz-Signature password auth jwt".split()
)
def test_a_credential_is_known_by_its_name(name):
    assert for_storing(f"{URL}?v=2&{name}=abc") == f"{URL}?v=2&{name}=REDACTED"
    assert fingerprint(f"{URL}?v=2&{name}=abc") == fingerprint(f"{URL}?v=2&{name}=new")


@pytest.mark.parametrize(
    "value", ["sk-abc", "9f8e7d6c5b4a3210", "123e4567-e89b-12d3-a456-426614174000", "ab" * 12 + "=="]
)
@pytest.mark.parametrize("name", ["x=", ""])
def test_a_credential_is_known_by_its_looks(name, value, monkeypatch):
    url = f"{URL}?{name}{value}"
    assert for_storing(url) == f"{URL}?{name}REDACTED"
    assert value not in fingerprint(url) != fingerprint(url.replace(value, value[:-3] + "0" + value[-3:]))
    monkeypatch.setenv("CAMO_QUERY_X" if name else "CAMO_QUERY_VALUE", value)
    assert with_credentials(for_storing(url)) == url


@pytest.mark.parametrize("value", ["2;key=abc", "http%3A%2F%2Fother%3Ftoken%3Dabc"])
def test_a_credential_inside_a_value_is_left_out_too(value):
    assert for_storing(f"{URL}?v={value}") == f"{URL}?v=REDACTED"
