"""Time and memory as the rows grow tenfold."""

import csv
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import CAMO, check, row, run_command, tweets
from camo_datasets.engine.levels import DEFAULT_LEVELS

CONFIG = "custom-l1-v2-p100"
STREAM = f"""
import sys, camo_datasets, datasets
for split in datasets.load_dataset("camo", "{CONFIG}", data_files=sys.argv[1], streaming=True).values():
    for batch in split.with_format("arrow").iter(1000): pass
"""


def cheap_model(texts: list[str]) -> list[bool]:
    return ["gun" in text for text in texts]


def _write(folder: str, rows: int) -> str:
    """Makes rows that are all different: the first half of one tweet, the second of another, and a number."""
    texts = tweets()
    path = Path(folder, f"{rows}.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for number in range(rows):
            first, second = (texts[at % len(texts)].split() for at in (number, number * 31 + number // len(texts)))
            text = " ".join([*first[: len(first) // 2], *second[len(second) // 2 :], str(number)])
            writer.writerow([text, int("gun" in text or number % 7 == 0)])
    return str(path)


def _compare(work: str, large: tuple[float, float], small: tuple[float, float]) -> None:
    ours, beside = (f"{seconds:.0f} s, {megabytes:,.0f} MB" for seconds, megabytes in (large, small))
    row(work, ours, beside, f"{large[0] / small[0]:.1f}× the time")


def scale() -> None:
    with tempfile.TemporaryDirectory() as folder:
        files = {rows: _write(folder, rows) for rows in (10_000, 100_000, 1_000_000)}

        def build(rows: int, processes: int) -> tuple[float, float]:
            options = [f"--configs={CONFIG}", f"--num-proc={processes}", f"--out={folder}/built-{rows}-{processes}"]
            return run_command([*CAMO, "build", files[rows], *options])

        one = build(1_000_000, 1)
        two = build(1_000_000, 2)
        _compare("`camo build`, a million rows against 100,000", one, build(100_000, 1))
        row(
            "The same million in two processes against one",
            f"{two[0]:.0f} s, {two[1]:,.0f} MB",
            f"{one[0]:.0f} s",
            f"{one[0] / two[0]:.2f}×",
        )
        # The files are cut at other rows, so they are compared as wholes.
        written = [sorted(Path(folder, f"built-1000000-{processes}").rglob("*.parquet")) for processes in (1, 2)]
        alone, together = (pa.concat_tables(map(pq.read_table, paths)) for paths in written)
        check(len(alone) > 990_000 and alone.equals(together), "the rows of one process and of two")
        del alone, together
        streamed = [run_command([sys.executable, "-c", STREAM, files[rows]]) for rows in (1_000_000, 100_000)]
        _compare("Streaming, a million rows against 100,000", *streamed)
        audit = [
            *CAMO,
            "audit",
            "benchmarks.scale:cheap_model",
            "--attack=none",
            f"--levels={','.join(DEFAULT_LEVELS)}",
        ]
        audited = [
            run_command([*audit, f"--data={files[rows]}", f"--out={folder}/audit-{rows}"]) for rows in (100_000, 10_000)
        ]
        _compare("`camo audit` of a cheap callable, 100,000 rows against 10,000", *audited)


def scan() -> None:
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            run_command([*CAMO, "scan", _write(folder, rows), f"--out={folder}/scan-{rows}"])
            for rows in (1_000_000, 100_000)
        ]
    _compare("`camo scan`, a million rows against 100,000", *runs)
