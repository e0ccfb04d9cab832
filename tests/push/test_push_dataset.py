import shutil

import pytest
from pushed import REPO, card_of, config_names

from camo_datasets import CamoError, build
from camo_datasets.push import push_dataset

pytestmark = pytest.mark.filterwarnings("ignore:Use 'content=:DeprecationWarning")  # The client's own uploads.


def test_a_dataset_push_keeps_other_configs_and_the_owners_card(hub, built, tmp_path):
    header = "license: mit # Ask legal.\nlanguage: no\n"
    theirs = f"---\n{header}configs:\n- config_name: theirs\n  data_files: theirs.parquet\n---\n# Ours\n\nHello."
    repo = hub.add("dataset", REPO, {"README.md": theirs.encode(), "theirs.parquet": b"PAR1"})
    push_dataset(built, REPO)
    repo.commit(repo.files | {"README.md": repo.files["README.md"] + b"\nAdded on the Hub.\n"})
    before = set(repo.files)

    other = tmp_path / "other"
    build("demo", other, configs=["l3-v2-p50", "l1-v1-p10"], seed=7)
    with (other / "README.md").open("a") as card:
        card.write("\nAdded in the folder.\n")
    (other / "notes.txt").write_text("private")
    done = push_dataset(other, REPO)

    assert hub.requests.count("commit") == 2
    assert sorted(config_names(hub)) == ["demo-l1-v1-p10", "demo-l3-v2-p50", "demo-original", "theirs"]
    for text in (header, "# Ours\n\nHello.", "Added on the Hub.", "Added in the folder.", "seed 0", "seed 7"):
        assert card_of(hub, "dataset").count(text) == 1
    assert set(done.deleted) == before - set(repo.files) == {path for path in before if "l3-v2-p50" in path}
    assert "notes.txt" not in repo.files

    push_dataset(other, REPO)
    assert hub.requests.count("commit") == 2


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.csv": b""}, "would hide them"),
        ({"a.csv": b"", "README.md": b"---\nconfigs: [{config_name: a, data_files: a.csv}]\n---\n"}, "another format"),
        ({"a.parquet": b"", "README.md": b"---\nconfigs: [{config_name: demo-original}]\n---\n"}, "didn't make"),
        ({"README.md": b"---\n[\n---\n"}, "can't be read"),
        ({"camo.json": b'{"format_version": 2}'}, "newer camo"),
    ],
)
def test_a_repository_that_would_be_harmed_is_refused(hub, built, files, message):
    repo = hub.add("dataset", REPO, files)
    with pytest.raises(CamoError, match=message):
        push_dataset(built, REPO)
    assert len(repo.commits) == 1


def test_only_files_as_they_were_built_are_pushed(built, tmp_path):
    with pytest.raises(CamoError, match="camo build"):
        push_dataset(tmp_path, REPO)
    copy = shutil.copytree(built, tmp_path / "copy")
    next(copy.glob("data/*/*.parquet")).write_bytes(b"something else")
    with pytest.raises(CamoError, match="has changed since"):
        push_dataset(copy, REPO)


def test_configs_with_no_record_are_not_passed_over(built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "copy")
    (folder / "camo.json").unlink()
    build("demo", folder, configs="original")
    with pytest.raises(CamoError, match=r"no record of .'demo-l3-v2-p50'"):
        push_dataset(folder, REPO)
