import pytest

from camo_datasets import CamoError, audit
from camo_datasets.models.terms import Terms

LOG = {
    "user": ["ann", "bob"] * 10,
    "message": [f"{word} {row}" for row in range(10) for word in ("you idiot", "hello")],
}


def test_terms_are_a_model():
    assert audit(Terms(["idiot"]), LOG, levels="l1-v1").evasion.caught == 10


def test_a_file_as_windows_saves_it_on_a_chat_log(tmp_path):
    (tmp_path / "list.txt").write_bytes("\ufeffidiot \r\n\r\n# hello is fine\r\n".encode())
    report = audit(tmp_path / "list.txt", LOG, levels="l1-v1")
    assert (report.evasion.caught, report.evasion.share) == (10, 1)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("list.txt", "idiot".encode("utf-16"), "UTF-8"),
        ("list.txt", "idiot".encode("utf-16-le"), "UTF-8"),
        ("list.txt", b"\n# only a comment\n", "no terms"),
        ("list.txt", b"/(idiot\\w+/", "isn't valid"),
        ("list.csv", b"text,label", "dataset"),
        ("list.txt", None, "can't be read"),
    ],
)
def test_a_bad_file_is_named(tmp_path, name, contents, message):
    if contents:
        (tmp_path / name).write_bytes(contents)
    with pytest.raises(CamoError, match=message):
        audit(tmp_path / name, LOG)
