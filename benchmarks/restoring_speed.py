"""The restorer's speed beside another checkout's: CAMO_DATA_DIR=... python -m benchmarks.restoring_speed FOLDER"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks import outside

_RUNS = 3
# In a new process, so that the caches are empty. It imports the package from its working directory.
_TIMED = """
import json, sys, time
texts = json.load(sys.stdin)
start = time.perf_counter()
from camo_datasets import Restorer
restorer = Restorer()
restorer("You are an 1d10t")
ready = time.perf_counter()
restorer.batch(texts)
speed = len(texts) / (time.perf_counter() - ready)
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
print(json.dumps([ready - start, speed, peak]))
"""


def _medians(checkout: Path, texts: list[str]) -> list[float]:
    command = [sys.executable, "-c", _TIMED]
    runs = [
        json.loads(subprocess.check_output(command, input=json.dumps(texts).encode(), cwd=checkout))
        for _ in range(_RUNS)
    ]
    return [sorted(column)[_RUNS // 2] for column in zip(*runs, strict=True)]


if __name__ == "__main__":
    pairs = outside.pairs("l3-v2", development=False)
    print("| text | checkout | first answer, s | texts a second | peak MB |\n|---|---|--:|--:|--:|")
    for name, texts in {"plain": [pair.original for pair in pairs], "l3-v2": [pair.text for pair in pairs]}.items():
        for label, checkout in {"this": Path(__file__).parents[1], "other": Path(sys.argv[1])}.items():
            ready, speed, peak = _medians(checkout, texts)
            print(f"| {name} | {label} | {ready:.1f} | {speed:,.0f} | {peak:.0f} |")
