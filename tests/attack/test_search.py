from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from camo_datasets.attack.search import Budget, run_attack
from camo_datasets.engine import Edit
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.results.evasion import count_evasion

EDITS = [Edit(0, 1, "1", "toy"), Edit(2, 3, "1", "toy")]


@pytest.mark.parametrize(
    ("asked", "edits", "outcome"),
    [
        (["1diot"], EDITS[:1], (True, 1)),
        (["id1ot"], EDITS[:1], (False, 1)),  # It never tried the spelling that it claims.
        (["1diot"] * 5, EDITS[:1], (False, 0)),
        (["1d1ot"], EDITS, (False, 1)),
        ([], [], (False, 0)),
    ],
)
def test_a_success_must_be_real_and_within_the_budget(asked, edits, outcome):
    def search(text, budget, config):
        yield asked
        return edits

    def margins(texts):
        return np.array([1.0 if text == "idiot" else -1.0 for text in texts])

    results = run_attack(SimpleNamespace(search=search), ["idiot"] * 3, margins, Budget(4, 1), CamouflageConfig())
    assert [(result.succeeded, result.queries) for result in results] == [outcome] * 3


def test_the_headline_is_never_below_what_the_attack_shows():
    """The one sampled row that passed was also the one that a level got through."""
    rows = {"row": [*range(10), 0, 0], "level": ["original"] * 10 + ["l1-v1", "guided"], "label": [1] * 12}
    rows |= {"prediction": [1] * 10 + [0, 0], "attacked": [True] * 2 + [False] * 9 + [True]}
    evasion = count_evasion(pa.table(rows), np.array([False, True]))
    assert (evasion.share, evasion.blind) == (0.5, 0.1)
