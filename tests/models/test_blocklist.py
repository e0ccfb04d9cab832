import pytest

from camo_datasets import CamoError, audit
from camo_datasets.models.terms import Terms

LOG = {
    "user": ["ann", "bob"] * 10,
    "message": [f"{word} {row}" for row in range(10) for word in ("you idiot", "hello")],
}


@pytest.mark.parametrize(
    ("line", "flagged", "passed"),
    [
        ("idiot", "You IDIOT!", "idiotic"),
        ("kill  yourself", "kill\nyourself", "kill time yourself"),
        ("idiot*", "idiotic", "midiot"),
        ("*hole", "arsehole", "holes"),
        ("a$$", "what an a$$", "what a"),
        ("f*ck", "f*ck it", "ck it"),
        ("sh|t", "sh|t", "sh t"),
        ("#scam", "a #scam", "a scam"),
        (r"/\bid[i1]ot\b/", "id1ot", "id1ots"),
        (r"/\bmoron\w*/", "Moronic", "oxymoron"),
        ("/(dumb|lame)ass/", "lameass", "ass"),
        ("wtf?", "WTF?!", "net wt 5 oz"),
        ("/ba+d/", "sinbaaad", "bd"),
        ("straße", "STRASSE", "strase"),
    ],
)
def test_a_line_is_a_term_or_a_pattern(line, flagged, passed):
    terms = Terms([line])
    assert (flagged in terms, passed in terms) == (True, False)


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
