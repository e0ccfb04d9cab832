"""The restorer's speed beside another checkout's: CAMO_DATA_DIR=... python -m benchmarks.restoring_speed FOLDER"""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import median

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
end = time.process_time()
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024
print(json.dumps([ready - start, len(texts) / (end - ready), end - start, peak]))
"""


def _run(checkout: Path, method: str, texts: list[str]) -> list[float]:
    command = [sys.executable, "-c", _TIMED, method]
    return json.loads(subprocess.check_output(command, input=json.dumps(texts).encode(), cwd=checkout))


def main() -> None:
    pairs = outside.pairs("l3-v2", development=False)
    sets = {"plain": [pair.original for pair in pairs], "l3-v2": [pair.text for pair in pairs]}
    checkouts = {"this": Path(__file__).parents[1], "other": Path(sys.argv[1])}
    print("| text | method | checkout | first answer, s | texts a second | in all, s | peak MB |")
    print("|---|---|---|--:|--:|--:|--:|")
    for name, method in product(sets, ("__call__", "analyse")):
        runs: dict[str, list[list[float]]] = {label: [] for label in checkouts}
        # The checkouts take turns, so that a change in the machine's load falls on both.
        for _, label in product(range(_RUNS), checkouts):
            runs[label].append(_run(checkouts[label], method, sets[name]))
        for label, own in runs.items():
            ready, speed, total, peak = map(median, zip(*own, strict=True))
            print(f"| {name} | {method} | {label} | {ready:.1f} | {speed:,.0f} | {total:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
