"""Writes drawn.json and then risk.json, which depends on it. It needs the outside text in CAMO_DATA_DIR."""

import json
from pathlib import Path
from typing import Any

from camo_datasets.guard import drawn, risk
from fitting.guard.detector import fit_detector
from fitting.guard.examples import all_examples
from fitting.guard.risk import fit_risk


def write(file: Path, contents: Any) -> None:
    file.write_text(json.dumps(contents, indent=0, sort_keys=True) + "\n", "utf-8")


if __name__ == "__main__":
    write(drawn.WEIGHTS_FILE, fit_detector())
    write(risk.WEIGHTS_FILE, vars(fit_risk(all_examples())))
