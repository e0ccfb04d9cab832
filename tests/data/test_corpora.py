import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import datasets
import pytest

from camo_datasets import CamoError
from camo_datasets.data.download import Pinned, locate
from camo_datasets.data.loading import load_corpus


def sizes(corpus):
    return [len(split) for split in corpus.splits.values()]


def test_offenseval_has_the_authors_split(data_dir):
    corpus = load_corpus("offenseval")
    assert sizes(corpus) == [11_886, 1_321, 860]
    assert corpus.splits["test"].labels.sum() == 240
    reference = data_dir / "reference" / "authors_validation.jsonl"
    if reference.exists():
        rows = [json.loads(line) for line in reference.read_text("utf-8").split("\n") if line]
        assert corpus.splits["validation"].texts() == [row["original"] for row in rows]
        assert corpus.splits["validation"].labels.tolist() == [row["label"] for row in rows]


def test_constraint_is_as_given(data_dir):
    corpus = load_corpus("constraint")
    assert sizes(corpus) == [6_420, 2_140, 2_140]
    assert corpus.classes[:2] == (("real", "fake"), ("fake",))


def test_the_demo_is_large_distinct_and_has_abuse_as_class_1():
    corpus = load_corpus("demo")
    assert sum(sizes(corpus)) >= 1_200
    assert not corpus.dropped
    assert corpus.classes.names == ("harmless", "abusive")


@pytest.fixture
def mirror(tmp_path, monkeypatch, only_loopback):
    """A loopback server with one file, which is returned."""
    file = tmp_path / "served" / "owner" / "repo" / "commit" / "rows.csv"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"pinned")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served"))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("CAMO_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.delenv("CAMO_DATA_DIR", raising=False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    yield file
    server.shutdown()
    server.server_close()


PINNED = Pinned("sample", "owner/repo/commit", {"rows.csv": hashlib.sha256(b"pinned").hexdigest()})


def test_a_download_is_cached_and_mended(mirror):
    (path,) = locate(PINNED, None)
    path.write_bytes(b"damaged")
    assert locate(PINNED, None)[0].read_bytes() == b"pinned"
    mirror.unlink()
    assert locate(PINNED, None) == [path]


@pytest.mark.parametrize(
    ("spoil", "cause"), [(lambda file: file.write_bytes(b"other"), "SHA-256"), (lambda file: file.unlink(), "404")]
)
def test_a_failed_download_says_how_to_supply_the_files(mirror, spoil, cause):
    spoil(mirror)
    with pytest.raises(CamoError, match=f"{cause}.*rows.csv from https://github.com/owner/repo.*CAMO_DATA_DIR"):
        locate(PINNED, None)


def test_a_download_follows_a_redirect(mirror):
    mirror.unlink()
    mirror.mkdir()  # The server redirects from a folder's name to its index.
    (mirror / "index.html").write_bytes(b"pinned")
    assert locate(PINNED, None)[0].read_bytes() == b"pinned"


def test_local_files_come_before_a_download(mirror, tmp_path):
    assert locate(PINNED, str(mirror.parent)) == [mirror]
    with pytest.raises(CamoError, match=r"There is no rows\.csv"):
        locate(PINNED, str(tmp_path))
