import errno
import json
import shutil
from pathlib import Path

import pytest
from service_stand_in import Service
from toy_models import words
from transformers.utils.logging import set_tqdm_hook

from camo_datasets import CamoError, Guard
from camo_datasets.guard import folder as saving

TEXTS = ["you 1d10t", "nice wrok", "so uhly", "jerk chicken", "hello"]


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_everything_that_decides_is_saved(blocklist, tmp_path):
    guard = Guard([blocklist, words], lang=["en", "es"], allow=["jerk chicken"])
    guard.calibrate([f"{word} {number}" for word in ("kekw", "1d10t") for number in range(150)], hold=0.1, words=300)
    guard.save(tmp_path / "guard")
    blocklist.unlink()
    loaded = Guard.load(shutil.move(tmp_path / "guard", tmp_path / "moved"), model=words)
    assert (loaded.calibration, loaded.restorers, loaded.allow) == (guard.calibration, guard.restorers, guard.allow)
    assert loaded.batch(TEXTS) == guard.batch(TEXTS)


def test_a_transformer_is_saved_with_its_guard_even_in_its_own_folder(sweep_run, tmp_path):
    folder = shutil.copytree(sweep_run / "robust" / "model", tmp_path / "model")
    guard = Guard(folder, positive="abusive", max_length=32)
    assert guard.restorer.vocabulary
    for place in (folder, tmp_path / "other"):
        guard.save(place)
        for loaded in (Guard.load(place), Guard(place, positive="abusive")):
            assert (loaded.restorer, loaded.batch(TEXTS)) == (guard.restorer, guard.batch(TEXTS))
    before = contents(tmp_path / "other")
    Guard.load(tmp_path / "other").save(tmp_path / "other")
    assert contents(tmp_path / "other") == before
    with pytest.raises(CamoError, match="made with another --threshold"):
        Guard(folder, threshold=0.9)


def test_saving_shows_no_progress_bar_and_leaves_the_users_own(sweep_run, tmp_path, capsys):
    guard = Guard(sweep_run / "naive" / "model", positive="abusive")
    capsys.readouterr()
    guard.save(tmp_path / "guard")
    assert capsys.readouterr() == ("", "")
    assert set_tqdm_hook(None) is None


@pytest.mark.slow
def test_saving_writes_over_no_file_of_the_users(blocklist, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "blocklist.txt").write_text("# Another list\nspam\n")
    Guard(blocklist).save(project)
    assert (project / "blocklist.txt").read_text() == "# Another list\nspam\n"
    assert [one.flagged for one in Guard.load(project).batch(["idiot", "spam"])] == [True, False]
    Guard(project / "blocklist.txt").save(project)
    assert contents(project).keys() == {"blocklist.txt", "guard.json"}
    assert (project / "blocklist.txt").read_text() == "# Another list\nspam\n" and Guard.load(project)("spam").flagged


def test_a_list_that_was_edited_in_the_folder_is_used_and_never_removed(blocklist, tmp_path):
    Guard(blocklist).save(folder := tmp_path / "guard")
    with (folder / "blocklist.txt").open("a") as file:
        file.write("dunce  # Added by us\n")
    assert Guard.load(folder)("a dunc3").flagged
    Guard(blocklist).save(folder)
    assert "Added by us" in (folder / "blocklist.txt").read_text() and not Guard.load(folder)("a dunce").flagged


@pytest.mark.parametrize("failing", ["blocklist", "guard.json"])
def test_a_save_on_a_full_disk_changes_nothing(blocklist, tmp_path, monkeypatch, failing):
    (tmp_path / "old.txt").write_text("spam\n")
    Guard(tmp_path / "old.txt").save(folder := tmp_path / "guard")
    before, write_text = contents(folder), Path.write_text

    def until_full(path, text, *args):
        write_text(path, text[:9] if failing in path.name else text, *args)
        if failing in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", until_full)
    with pytest.raises(CamoError, match="No space left"):
        Guard(blocklist).save(folder)
    assert contents(folder) == before


def test_a_function_is_given_again(tmp_path):
    Guard(words, threshold=0.7).save(tmp_path)
    assert Guard.load(tmp_path, model=words).threshold == 0.7
    with pytest.raises(CamoError, match="model=function"):
        Guard.load(tmp_path)


def test_a_service_is_saved_with_its_query_and_without_its_key(only_loopback, tmp_path, monkeypatch):
    monkeypatch.setenv("CAMO_API_KEY", "sk-secret")
    with Service() as service:
        Guard(f"{service.url}/v1/moderations?v=2", rate=1000).save(tmp_path)
        assert Guard.load(tmp_path, rate=1000)("you 1d10t").flagged
        service.shutdown()
    saved = (tmp_path / "guard.json").read_text()
    assert "sk-secret" not in saved and "?v=2" in saved


def test_a_guard_of_format_1_matches_what_it_matched_and_can_be_saved_again(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored" / "guard-v1", tmp_path / "guard")
    (folder / "blocklist.txt").write_text("idiot\nm[o0]r[o0]ns?\nwell, well\n")
    texts = ["you idiot", "zq9xk7wv", "m0rons", "well, well", "well"]
    assert [one.flagged for one in Guard.load(folder).batch(texts)] == [True, True, True, True, False]
    Guard.load(folder).save(folder)
    assert [one.flagged for one in Guard.load(folder).batch(texts)] == [True, True, True, True, False]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": saving.FORMAT_VERSION + 1}, "newer camo"),
        ({"models": []}, "damaged"),
        ({"allow": 7}, "damaged"),
        ({"calibration": {"threshold": "high", "terms": {}, "community": {}, "lookalikes": []}}, "damaged"),
    ],
)
def test_a_newer_or_damaged_file_is_refused(blocklist, tmp_path, change, message):
    Guard(blocklist).save(tmp_path)
    file = tmp_path / "guard.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(CamoError, match=message):
        Guard.load(tmp_path)
