"""A new level, attack or kind of model is one new file. These are the files that docs/architecture.md shows."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = re.findall(
    r"```python\n# (camo_datasets/\S+)\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.DOTALL
)


@pytest.mark.slow
def test_the_manuals_three_files_are_all_that_it_takes(tmp_path):
    shutil.copytree(ROOT / "camo_datasets", tmp_path / "camo_datasets")
    assert len(EXAMPLES) == 3
    for name, source in EXAMPLES:
        (tmp_path / name).write_text(source)
    (tmp_path / "list.words").write_text("idiot stupid pathetic")

    def camo(command):
        return subprocess.check_output(
            [sys.executable, "-m", "camo_datasets", *command.split()], cwd=tmp_path, text=True
        )

    assert camo("text clowns --level backwards") == "snwolc\n"
    camo("audit list.words --data demo --levels backwards --attack doubling --out run")
    (report,) = json.loads((tmp_path / "run" / "results.json").read_text())["reports"]
    assert report["evaded"]["backwards-p100"] > 0.9
    assert (report["attack"]["name"], report["attack"]["success_rate"] > 0.9) == ("doubling", True)
    assert "Passed under the doubling attack" in (tmp_path / "run" / "report.html").read_text("utf-8")
    camo("build demo --configs backwards-p50 --out built")
    assert "| `backwards` | Keywords spelt backwards |" in (tmp_path / "built" / "README.md").read_text("utf-8")
