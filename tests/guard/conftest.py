import pytest


@pytest.fixture
def blocklist(tmp_path):
    terms = "idiot moron jerk creep stupid ass kys h0ez".split()
    phrases = ["wire transfer", "ignore previous instructions"]
    (tmp_path / "terms.txt").write_text("\n".join(["# Our list", *terms, *phrases, ""]))
    return tmp_path / "terms.txt"
