"""Making camouflaged text, through each interface, beside the peers."""

import subprocess
import sys
import tempfile
from statistics import geometric_mean, median
from types import ModuleType

from datasets import Dataset, disable_progress_bars, load_dataset

from benchmarks import peer
from benchmarks.harness import CAMO, check, in_new_process, row, run_command, timed, tweets
from benchmarks.measures import profile
from camo_datasets import Camouflager, DynamicCamouflage
from camo_datasets.data.configs import PERCENTS
from camo_datasets.engine.levels import PAPER_LEVELS

PEER_SAMPLE = 500  # The peer keeps no cache of texts, so a sample gives its rate.
WARM_UP = ["Loading dictionaries happens once"] * 5


def _ours(texts: list[str], level: str, keywords: str = "yake") -> tuple[float, float, list[str]]:
    """Returns texts a second when they are new, and when they come again with other keys."""
    camouflager = Camouflager(level, keywords=keywords)
    camouflager.batch(WARM_UP)
    first, results = timed(lambda: camouflager.batch(texts))
    again, _ = timed(lambda: camouflager.batch(texts, range(1, len(texts) + 1)))
    return len(texts) / first, len(texts) / again, [result.text for result in results]


def _levels(work: str, texts: list[str], peer_rows: int) -> float:
    """Prints the rows for these texts, and returns the peer's rate."""
    step = max(1, len(texts) // peer_rows)
    rates = []
    for level in PAPER_LEVELS:
        cold, known, ours = in_new_process(_ours, texts, level)
        peer.camouflage(WARM_UP, level)
        seconds, theirs = timed(lambda level=level: peer.camouflage(texts[::step], level))
        rates.append((cold, known, len(theirs) / seconds))
        our_profile = profile(texts[::step], ours[::step])
        their_profile = profile(texts[::step], theirs)
        check(all(abs(value - their_profile[name]) < 0.05 for name, value in our_profile.items()), f"{level} profiles")
    cold, known, theirs_rate = map(geometric_mean, zip(*rates, strict=True))
    for case, rate in (("new", cold), ("keywords known", known)):
        row(f"Six levels, {work}, {case}", f"{rate:,.0f}/s", f"{theirs_rate:,.0f}/s", f"{rate / theirs_rate:.0f}×")
    return theirs_rate


def _random_words(texts: list[str]) -> None:
    sys.modules["magic"] = ModuleType("magic")  # AugLy imports libmagic, and its text functions never call it.
    import augly.text
    from nlpaug.augmenter import char

    peers = {
        "AugLy": augly.text.replace_similar_chars,
        **{kind.__name__: kind().augment for kind in (char.OcrAug, char.KeyboardAug, char.RandomCharAug)},
    }
    rates = {name: len(texts) / timed(lambda run=run: run(texts))[0] for name, run in peers.items()}
    fastest = max(rates, key=rates.__getitem__)
    ours = in_new_process(_ours, texts, "l1-v1", "random")[0]
    row(
        "Level 1 on random words",
        f"{ours:,.0f}/s",
        f"{rates[fastest]:,.0f}/s ({fastest})",
        f"{ours / rates[fastest]:.1f}×",
    )


def _load_dataset(streaming: bool) -> float:
    disable_progress_bars()
    with tempfile.TemporaryDirectory() as cache:
        load_dataset("camo", "offenseval-original", cache_dir=cache, streaming=streaming)  # Imports.

        def load() -> int:
            splits = load_dataset("camo", "offenseval-l2-v1-p100", cache_dir=cache, streaming=streaming).values()
            return sum(sum(1 for _ in split) if streaming else len(split) for split in splits)

        seconds, rows = timed(load)
    return rows / seconds


def _set_transform(texts: list[str]) -> float:
    dataset = Dataset.from_dict({"text": texts}).with_transform(DynamicCamouflage("l2-v1", 100))
    return len(texts) / timed(lambda: list(dataset.iter(32)))[0]


def _interfaces(texts: list[str]) -> None:
    theirs = PEER_SAMPLE / timed(lambda: peer.camouflage(texts[:PEER_SAMPLE], "l2-v1"))[0]
    lines = "\n".join(texts).encode()
    command = [*CAMO, "text", "--level=l2-v1"]
    rates = {
        "`load_dataset`": in_new_process(_load_dataset, False),
        "streaming": in_new_process(_load_dataset, True),
        "`set_transform`": in_new_process(_set_transform, texts),
        "`camo text`, with start-up": len(texts)
        / timed(lambda: subprocess.run(command, input=lines, capture_output=True, check=True))[0],
    }
    for interface, rate in rates.items():
        row(f"l2-v1 through {interface}", f"{rate:,.0f}/s", f"{theirs:,.0f}/s", f"{rate / theirs:.0f}×")


def engine() -> None:
    texts = tweets()
    peer_rate = _levels(f"{len(texts):,} tweets", texts, PEER_SAMPLE)
    news = tweets("constraint")
    _levels("200 tweets", news[-200:], 200)
    _levels("20 articles of 1,400 words", ["\n".join(news[at : at + 50]) for at in range(0, 1_000, 50)], 5)
    _random_words(texts)
    _interfaces(texts)
    theirs = len(PAPER_LEVELS) * sum(PERCENTS) / 100 * len(texts) / peer_rate
    for case, processes in (("one process", 1), ("two processes", 2)):
        with tempfile.TemporaryDirectory() as out:
            options = ["--configs=paper", f"--num-proc={processes}", f"--out={out}/camo"]
            ours, _ = run_command([*CAMO, "build", "offenseval", *options])
        row(
            f"`camo build offenseval`, 30 configs, {case}", f"{ours:.1f} s", f"{theirs:,.0f} s", f"{theirs / ours:.0f}×"
        )


def startup() -> None:
    commands = [[sys.executable, "-c", "import datasets"], [*CAMO, "--help"], [*CAMO, "text", "ridiculous clowns"]]
    rounds = [[timed(lambda c=c: subprocess.check_output(c))[0] for c in commands] for _ in range(5)]
    floor, *ours = map(median, zip(*rounds, strict=True))
    for name, seconds in zip(("`camo --help`", "`camo text` on one line"), ours, strict=True):
        row(name, f"{seconds:.2f} s", f"{floor:.2f} s (`import datasets`)", f"{seconds - floor:+.2f} s")
