import random
from types import SimpleNamespace

import pyarrow as pa

from camo_datasets.data import spill
from camo_datasets.results import run

ROWS = 4_000


def test_reading_predictions_never_holds_much_of_the_file_in_memory(tmp_path, monkeypatch):
    for module in (spill, run):
        monkeypatch.setattr(module, "ROWS_AT_ONCE", 100)
    monkeypatch.setattr(spill, "_MOST_BYTES_IN_MEMORY", 0)
    chance = random.Random(0)
    table = pa.table({"text": [chance.randbytes(1_000).hex() for _ in range(ROWS)], "prediction": [0] * ROWS})
    file = tmp_path / "predictions.parquet"
    run._write_predictions(table, file)
    before = pa.total_allocated_bytes()
    held = []

    def watched(batches):
        for batch in batches:
            held.append(pa.total_allocated_bytes() - before)
            yield batch

    monkeypatch.setattr(run, "spill", lambda batches: spill.spill(watched(batches)))
    assert run._read_predictions(file, SimpleNamespace(rows=ROWS, changed={})).equals(table)
    assert max(held) < file.stat().st_size / 2
