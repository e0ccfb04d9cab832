"""The restorer's speed beside another checkout's: CAMO_DATA_DIR=... python -m benchmarks.restoring_speed FOLDER"""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

from benchmarks import outside

_RUNS = 3
# In a new process, so that the caches are empty. It imports the package from its working directory.
_TIMED = """
import json, sys, time
texts = json.load(sys.stdin)
start = time.process_time()
from camo_datasets import Restorer
restorer = Restorer()
read = getattr(restorer, sys.argv[1])
read("You are an 1d10t")
ready = time.process_time()
results = [read(text) for text in texts]
speed = len(texts) / (time.process_time() - ready)
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
print(json.dumps([ready - start, speed, peak]))
"""


def _medians(checkout: Path, method: str, texts: list[str]) -> list[float]:
    command = [sys.executable, "-c", _TIMED, method]
    runs = [
        json.loads(subprocess.check_output(command, input=json.dumps(texts).encode(), cwd=checkout))
        for _ in range(_RUNS)
    ]
    return [sorted(column)[_RUNS // 2] for column in zip(*runs, strict=True)]


if __name__ == "__main__":
    pairs = outside.pairs("l3-v2", development=False)
    print("| text | method | checkout | first answer, s | texts a second | peak MB |\n|---|---|---|--:|--:|--:|")
    sets = {"plain": [pair.original for pair in pairs], "l3-v2": [pair.text for pair in pairs]}
    checkouts = {"this": Path(__file__).parents[1], "other": Path(sys.argv[1])}
    for name, method, label in product(sets, ("__call__", "analyse"), checkouts):
        ready, speed, peak = _medians(checkouts[label], method, sets[name])
        print(f"| {name} | {method} | {label} | {ready:.1f} | {speed:,.0f} | {peak:.0f} |")
