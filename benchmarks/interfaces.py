"""The restorer and the guard through each interface, with empty caches."""

import json
import subprocess
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path

from benchmarks.harness import CAMO, GUARD_WARM_UP, check, in_new_process, row, serving, timed
from camo_datasets import Camouflager, Guard
from camo_datasets.data.loading import load_corpus
from camo_datasets.engine.languages import get_language

TEXTS_A_REQUEST = 100


def _in_python(feature: str, blocklist: Path, texts: list[str]) -> tuple[float, list[object]]:
    guard = Guard(blocklist)
    work = {"restore": guard.restorer.transform, "suspicion": guard.restorer.suspicion, "guard": guard.batch}[feature]
    work([GUARD_WARM_UP])
    seconds, results = timed(lambda: work(texts))
    return seconds, [getattr(one, "flagged", one) for one in results]


def _through_the_server(feature: str, blocklist: Path, texts: list[str]) -> tuple[float, list[object]]:
    field = {"restore": "text", "suspicion": "suspicion", "guard": "flagged"}[feature]
    with serving(blocklist) as (port, _):
        connection = HTTPConnection("127.0.0.1", port)

        def ask(some: list[str]) -> list[object]:
            connection.request("POST", f"/{feature}", json.dumps({"input": some}), {"Content-Type": "application/json"})
            return [one[field] for one in json.load(connection.getresponse())["results"]]

        ask([GUARD_WARM_UP])
        starts = range(0, len(texts), TEXTS_A_REQUEST)
        return timed(lambda: [one for at in starts for one in ask(texts[at : at + TEXTS_A_REQUEST])])


def interfaces() -> None:
    """The model is a blocklist, so that the time is our own. The texts are Constraint's, a tenth camouflaged."""
    plain = [" ".join(text.split()) for text in load_corpus("constraint").splits["test"].texts()]
    texts = [text if place % 10 else Camouflager("mixed")(text).text for place, text in enumerate(plain)]
    with tempfile.TemporaryDirectory() as folder:
        blocklist = Path(folder, "insults.txt")
        blocklist.write_text("\n".join(get_language("en").insults), "utf-8")
        for feature in ("restore", "suspicion", "guard"):
            (own, results), (served, answers) = (
                in_new_process(way, feature, blocklist, texts) for way in (_in_python, _through_the_server)
            )
            check(results == answers, f"{feature} in Python and through the server")
            rates = [f"{len(texts) / seconds:,.0f}/s" for seconds in (served, own)]
            row(f"`POST /{feature}` beside Python, {len(texts):,} tweets", *rates, f"{own / served:.0%}")
    for work, lines in {"one line": texts[:1], f"{len(texts):,} tweets": texts}.items():
        given = "\n".join(lines).encode()
        script = "import sys, camo_datasets; camo_datasets.Restorer().batch(sys.stdin)"
        command, python = (
            timed(lambda run=run, given=given: subprocess.run(run, input=given, capture_output=True, check=True))[0]
            for run in ([*CAMO, "restore"], [sys.executable, "-c", script])
        )
        row(f"`camo restore` beside a script, {work}", f"{command:.1f} s", f"{python:.1f} s", f"{python / command:.0%}")
