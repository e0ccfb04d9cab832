"""The server's latency, throughput and memory, on 127.0.0.1: python -m benchmarks.serving [PART ...]"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import string
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.harness import CAMO, check, row, serving, timed, tweets
from camo_datasets.engine.languages import get_language
from camo_datasets.guard.vocabulary import MOST_UNFAMILIAR_CHARACTERS
from camo_datasets.server.bodies import MOST_CHARACTERS, MOST_PREVIOUS, MOST_TEXTS

CLIENTS = 64
ROUNDS = 3
SECONDS_A_ROUND = 8
TWEETS_A_ROUND = 150
WARM_UP_TWEETS = 500
CALIBRATION_TWEETS = 2_000
MINUTES = 10
SECONDS_A_RELOAD = 75
STEADY_CLIENTS = 8
STEADY_RATE = 20


class Setup(NamedTuple):
    model: Path | None = None  # The default is MiniLM with an untrained head.
    positive: str = "toxic"
    baseline: Path | None = None  # This is a checkout of another version, whose server is timed beside this one.
    guard: Path | None = None  # This one has been made from the model already.


@contextmanager
def _prepared(setup: Setup) -> Iterator[Setup]:
    """Yields the setup with a model, and a calibrated guard that has a blocklist too."""
    with tempfile.TemporaryDirectory() as scratch:
        if not setup.model:
            from camo_datasets.models.loading import load_for_training, load_tokenizer
            from camo_datasets.trainers.sweeps import DEFAULT_MODEL

            setup = setup._replace(model=Path(scratch, "model"))
            load_for_training(DEFAULT_MODEL, ["ok", setup.positive]).save_pretrained(setup.model)
            load_tokenizer(DEFAULT_MODEL).save_pretrained(setup.model)
        if not setup.guard:
            setup = setup._replace(guard=Path(scratch, "guard"))
            blocklist = Path(scratch, "insults.txt")
            blocklist.write_text("\n".join(get_language("en").insults), "utf-8")
            calibration = ["--calibrate=offenseval", f"--sample={CALIBRATION_TWEETS}"]
            command = [*CAMO, "guard", setup.model, blocklist, "--positive", setup.positive, *calibration]
            subprocess.run([*command, "--out", setup.guard], check=True, capture_output=True)
        yield setup


@asynccontextmanager
async def _connection(port: int):
    """Opens a bare keep-alive connection, so that the clients take little from the server's cores."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def post(body: dict, path: str = "/guard") -> tuple[float, list[dict]]:
        """Returns the seconds that it took, and the results."""
        contents = json.dumps(body).encode()
        start = time.perf_counter()
        head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(contents)}\r\n\r\n".encode() + contents)
        reply = (await reader.readuntil(b"\r\n\r\n")).decode()
        check(reply.startswith("HTTP/1.1 200"), reply)
        answer = await reader.readexactly(int(re.findall(r"content-length: (\d+)", reply)[0]))
        return time.perf_counter() - start, json.loads(answer)["results"]

    try:
        yield post
    finally:
        writer.close()


async def _one_at_a_time(port: int, texts: list[str]) -> list[float]:
    async with _connection(port) as post:
        return [(await post({"input": text}))[0] for text in texts]


def _cpu_seconds(front: psutil.Process) -> float:
    return sum(one.cpu_times().user + one.cpu_times().system for one in [front, *front.children()])


async def _rates(port: int, front: psutil.Process, texts: Iterator[str]) -> tuple[float, float]:
    """Returns the texts a second from many clients, and a second of the server's CPU. Other load moves that less."""
    start = time.monotonic()
    cpu_start = _cpu_seconds(front)

    async def client() -> int:
        answered = 0
        async with _connection(port) as post:
            while time.monotonic() < start + SECONDS_A_ROUND:
                await post({"input": next(texts)})
                answered += 1
        return answered

    total = sum(await asyncio.gather(*(client() for _ in range(CLIENTS))))
    return total / (time.monotonic() - start), total / (_cpu_seconds(front) - cpu_start)


def _load_average() -> str:
    return f"load average {os.getloadavg()[0]:.1f}"


def _latency(setup: Setup) -> None:
    """Every tweet is new. On a busy machine set OMP_NUM_THREADS=1, or torch's threads wait on each other."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(setup.model)
    tokenizer = AutoTokenizer.from_pretrained(setup.model)

    @torch.inference_mode()
    def stock(texts: list[str]) -> list[float]:
        return [timed(lambda text=text: model(**tokenizer(text, return_tensors="pt")))[0] for text in texts]

    texts = iter(tweets())
    ours = []
    theirs = []
    our_cpu = 0.0
    their_cpu = 0.0
    with serving(setup.guard) as (port, front):
        warm_up = list(islice(texts, WARM_UP_TWEETS))
        asyncio.run(_one_at_a_time(port, warm_up))
        stock(warm_up[:20])
        for _ in range(ROUNDS):
            some = list(islice(texts, TWEETS_A_ROUND))
            start = _cpu_seconds(front)
            ours += asyncio.run(_one_at_a_time(port, some))
            our_cpu += _cpu_seconds(front) - start
            start = time.process_time()
            theirs += stock(some)
            their_cpu += time.process_time() - start
    for average in (statistics.median, statistics.mean):
        work = f"One tweet at a time through HTTP, beside the stock model: the {average.__name__}; {_load_average()}"
        times = [f"{1e3 * average(seconds):.1f} ms" for seconds in (ours, theirs)]
        row(work, *times, f"{average(theirs) / average(ours):.2f}×")
    times = [f"{1e3 * seconds / len(ours):.1f} ms" for seconds in (our_cpu, their_cpu)]
    row("… the mean CPU time, of all the server's processes", *times, f"{their_cpu / our_cpu:.2f}×")


def _throughput(setup: Setup) -> None:
    """The servers take turns, and each goes through the same tweets."""
    with ExitStack() as stack:
        servers = [stack.enter_context(serving(setup.guard))]
        if setup.baseline:
            other = serving(setup.model, "--positive", setup.positive, checkout=setup.baseline)
            servers.append(stack.enter_context(other))
        texts = {port: cycle(tweets()) for port, _ in servers}
        for _ in range(ROUNDS):
            rates = [asyncio.run(_rates(port, front, texts[port])) for port, front in servers]
            for unit, (ours, *theirs) in zip(("a second", "a CPU second"), zip(*rates, strict=True), strict=True):
                beside = (f"{theirs[0]:.0f} {unit}", f"{ours / theirs[0]:.1f}×") if theirs else ("", "")
                row(f"{CLIENTS} clients for {SECONDS_A_ROUND} s; {_load_average()}", f"{ours:.0f} {unit}", *beside)


def _worst_requests() -> dict[str, tuple[dict, str]]:
    chance = random.Random(0)

    def odd_words(characters: int) -> str:
        letters = string.ascii_lowercase + "*" * 8 + "013"
        return " ".join("".join(chance.choices(letters, k=6)) for _ in range(characters // 7))

    prose = " ".join(tweets("constraint"))[:MOST_CHARACTERS]
    sentence = "The weather was fine, and we walked along the river to the old mill. "
    start = odd_words(MOST_CHARACTERS // MOST_PREVIOUS - 20)
    bodies = {
        "one huge token": {"input": ("n*r**i" * MOST_CHARACTERS)[:MOST_CHARACTERS]},
        "one token just under the work limit": {"input": ("n*r**i" * MOST_CHARACTERS)[:MOST_UNFAMILIAR_CHARACTERS]},
        "one odd word, repeated": {"input": ("n*r**i " * MOST_CHARACTERS)[:MOST_CHARACTERS]},
        "7,000 distinct odd words": {"input": odd_words(MOST_CHARACTERS)},
        "odd words just under the work limit": {"input": odd_words(MOST_UNFAMILIAR_CHARACTERS)},
        "5 texts of those": {"input": [odd_words(MOST_CHARACTERS // 5) for _ in range(5)]},
        "256 texts of odd words": {"input": [odd_words(MOST_CHARACTERS // MOST_TEXTS) for _ in range(MOST_TEXTS)]},
        "harmless prose": {"input": (sentence * MOST_CHARACTERS)[:MOST_CHARACTERS]},
        "real tweets as one text": {"input": prose},
        "20 long previous messages": {
            "input": f"{start} zqxjvkwa",
            "previous": [f"{start} zqxjvkw{letter}" for letter in string.ascii_lowercase[1 : MOST_PREVIOUS + 1]],
        },
    }
    requests = {name: (body, "/guard") for name, body in bodies.items()}
    return requests | {"7,000 distinct odd words to /restore": ({"input": odd_words(MOST_CHARACTERS)}, "/restore")}


async def _beside(port: int, body: dict, path: str) -> tuple[float, list[float]]:
    """Returns the seconds of a large request, and of each short one that was sent meanwhile."""
    async with _connection(port) as post_large, _connection(port) as post_short:
        large = asyncio.create_task(post_large(body, path))
        short = []
        while not large.done():
            await asyncio.sleep(0.05)
            short.append((await post_short({"input": "hello, how are you?"}))[0])
        return large.result()[0], short


def _fairness(setup: Setup) -> None:
    with serving(setup.guard, "--timeout=300") as (port, _):
        for name, (body, path) in _worst_requests().items():
            seconds, short = asyncio.run(_beside(port, body, path))
            row(f"The slowest short text, beside {name}", f"{1e3 * max(short):.0f} ms", f"{seconds:.1f} s", "")


def _megabytes(front: psutil.Process) -> float:
    return sum(one.memory_info().rss for one in [front, *front.children()]) / 1e6


async def _steady_load(port: int, front: psutil.Process, blocklist: Path) -> tuple[list[float], list[float]]:
    """Returns each request's seconds, and the server's megabytes before each reload."""
    texts = cycle(enumerate(tweets()))
    until = time.monotonic() + 60 * MINUTES
    seconds: list[float] = []
    megabytes: list[float] = []

    async def client() -> None:
        async with _connection(port) as post:
            while time.monotonic() < until:
                number, text = next(texts)
                turn = asyncio.create_task(asyncio.sleep(STEADY_CLIENTS / STEADY_RATE))
                seconds.append((await post({"input": text, "user": number % 1_000}))[0])
                await turn

    async def editor() -> None:
        while time.monotonic() + SECONDS_A_RELOAD < until:
            await asyncio.sleep(SECONDS_A_RELOAD - 1)
            megabytes.append(_megabytes(front))
            blocklist.write_text(f"{blocklist.read_text('utf-8')}\nzorblax{len(megabytes)}\n", "utf-8")

    await asyncio.gather(editor(), *(client() for _ in range(STEADY_CLIENTS)))
    return seconds, megabytes


def _reloads(setup: Setup) -> None:
    """Any status but 200 stops the benchmark."""
    with serving(setup.guard) as (port, front):
        seconds, megabytes = asyncio.run(_steady_load(port, front, setup.guard / "blocklist.txt"))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        metrics = direct.open(f"http://127.0.0.1:{port}/metrics").read().decode()
    count = float(re.findall(r"^camo_reloads (\S+)", metrics, re.MULTILINE)[0])
    work = f"{len(seconds):,} requests in {MINUTES} minutes, with {count:.0f} reloads; {_load_average()}"
    memory = ", ".join(f"{one:,.0f}" for one in megabytes)
    row(work, f"no error; {memory} MB", f"the slowest took {max(seconds):.2f} s", "")


PARTS = {"latency": _latency, "throughput": _throughput, "fairness": _fairness, "reloads": _reloads}


def run(parts: list[str], setup: Setup) -> None:
    with _prepared(setup) as prepared:
        for part in parts:
            PARTS[part](prepared)


def server() -> None:
    run(["latency", "throughput", "fairness"], Setup())


def reloads() -> None:
    run(["reloads"], Setup())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--model", type=Path, help="a trained classifier's folder")
    parser.add_argument("--positive", default="toxic", help="its label that means harm")
    parser.add_argument("--baseline", type=Path, help="a checkout of another version, to time beside this one")
    parser.add_argument("--guard", type=Path, help="a guard made from the model, whose blocklist.txt may be edited")
    given = parser.parse_args()
    run(
        given.parts or list(PARTS),
        Setup(given.model and given.model.resolve(), given.positive, given.baseline, given.guard),
    )
