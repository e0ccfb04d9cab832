import json
from pathlib import Path

import pytest

from camo_datasets.models.blocklist_file import read_blocklist, write_blocklist
from camo_datasets.models.blocklist_version_1 import read_version_1

# For each line, the texts that the matcher of release 0.2.0 flagged. It passed all the others.
RECORDED = json.loads(Path(__file__).with_name("blocklist_version_1.json").read_text("utf-8"))


@pytest.mark.parametrize("line", RECORDED["flagged"])
def test_a_line_matches_what_it_matched_even_after_saving_again(tmp_path, line):
    (tmp_path / "old.txt").write_text(f"# A comment\n{line}\n", "utf-8")
    write_blocklist(read_version_1(tmp_path / "old.txt"), tmp_path / "new.txt")
    terms = read_blocklist(tmp_path / "new.txt")
    assert [text for text in RECORDED["texts"] if text in terms] == RECORDED["flagged"][line]


def test_the_stored_sample():
    assert read_version_1(Path(__file__).parents[1] / "stored/guard-v1/blocklist.txt").lines == ["idiot"]
