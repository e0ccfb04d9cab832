"""What the speed benchmarks share: their texts, timing in a fresh process, and the table's rows."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import Any, TypeVar

import psutil

from camo_datasets.data.loading import load_corpus

Result = TypeVar("Result")

CAMO = [sys.executable, "-m", "camo_datasets"]
GUARD_WARM_UP = "A f1rst txet"


def tweets(corpus: str = "offenseval") -> list[str]:
    return [text for split in load_corpus(corpus).splits.values() for text in split.texts()]


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def in_new_process(function: Callable[..., Result], *arguments: Any) -> Result:
    """So that every cache is cold."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run_command(command: list[str]) -> tuple[float, float]:
    """Its seconds, and the peak resident megabytes of its processes together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        try:
            peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            code = process.wait(0.1)
            break
        except (psutil.TimeoutExpired, psutil.NoSuchProcess):
            continue
    check(code == 0, f"{command} exited with {code}")
    return time.perf_counter() - start, peak / 1e6


@contextmanager
def serving(*arguments: object, checkout: Path | None = None) -> Iterator[tuple[int, psutil.Process]]:
    """Runs `camo serve` on a free loopback port, and gives that port and the process.

    Args:
        arguments: The command's.
        checkout: The source of another version of camo, to run in place of this one.
    """
    command = [*CAMO, "serve", *map(str, arguments), "--port=0"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, cwd=checkout) as process:
        try:
            addresses = (re.search(r"http://127\.0\.0\.1:(\d+)", line) for line in process.stderr)
            address = next(filter(None, addresses), None)
            check(address, f"{command} didn't start")
            yield int(address[1]), process
        finally:
            process.terminate()
            process.communicate()


def check(agrees: object, what: str) -> None:
    if not agrees:
        raise SystemExit(f"The benchmark's results don't agree: {what}")


def row(work: str, ours: str, peer: str, ratio: str) -> None:
    print(f"| {work} | {ours} | {peer} | {ratio} |", flush=True)
