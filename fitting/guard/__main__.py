"""Writes drawn.json, patterns.json and then risk.json. It needs the outside text in CAMO_DATA_DIR."""

import json
import re
from pathlib import Path
from typing import Any

from camo_datasets.guard import drawn, patterns, risk
from fitting.guard.detector import fit_detector
from fitting.guard.examples import all_examples, check_readers, ordinary_patterns
from fitting.guard.risk import fit_risk

_NUMBERS = re.compile(r"(?<=: )\[[-\d\s.,e]+\]")


def write(file: Path, contents: Any) -> None:
    """With each list of numbers on one line."""
    text = json.dumps(contents, indent=1, sort_keys=True)
    file.write_text(_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n", "utf-8")


if __name__ == "__main__":
    check_readers()
    write(drawn.WEIGHTS_FILE, fit_detector())
    write(patterns.DEFAULT_SHARES_FILE, ordinary_patterns())
    write(risk.WEIGHTS_FILE, fit_risk(all_examples()))
