"""The guard's own time and calls, and its server beside the same guard in one process."""

import asyncio
import json
import re
import statistics
import tempfile
import time
from itertools import cycle

import psutil

from benchmarks.harness import GUARD_WARM_UP, check, row, serving, timed, tweets
from camo_datasets import Guard
from camo_datasets.data.loading import load_corpus
from camo_datasets.models.loading import load_for_training, load_tokenizer
from camo_datasets.trainers.sweeps import DEFAULT_MODEL

CLIENTS, MINUTES, IN_PROCESS_TEXTS = 64, 3, 1_920


def guard() -> None:
    """With a model that takes no time and flags nothing, which is when the guard asks most."""
    asked: list[str] = []

    def model(texts: list[str]) -> list[float]:
        asked.extend(texts)
        return [0.1] * len(texts)

    splits, own = load_corpus("offenseval").splits, Guard(model)
    own(GUARD_WARM_UP)
    for split, case in (("test", "with empty caches"), ("validation", "after those and 11,886 more")):
        texts = splits[split].texts()
        own.batch(splits["train"].texts() if split == "validation" else [])
        asked.clear()
        seconds = [timed(lambda text=text: own(text))[0] for text in texts]
        times = f"median {1e3 * statistics.median(seconds):.2f} ms, mean {1e3 * statistics.mean(seconds):.2f} ms"
        row(f"The guard's own time for a {split} tweet, {case}", times, f"{len(asked) / len(texts):.2f} calls", "")


async def _client(port: int, texts: "cycle[str]", until: float) -> int:
    """A bare keep-alive connection, so that the clients take little from the server's cores."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    answered = 0
    while time.monotonic() < until:
        body = json.dumps({"input": next(texts)}).encode()
        head = (
            f"POST /guard HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
        )
        writer.write(f"{head}\r\n\r\n".encode() + body)
        reply = (await reader.readuntil(b"\r\n\r\n")).decode()
        check(reply.startswith("HTTP/1.1 200"), reply)
        await reader.readexactly(int(re.findall(r"content-length: (\d+)", reply)[0]))
        answered += 1
    writer.close()
    return answered


async def _load(port: int, server: psutil.Process) -> tuple[float, list[float]]:
    """Texts a second, and the server's megabytes after each minute."""
    start, texts, megabytes = time.monotonic(), cycle(tweets()), []
    clients = asyncio.gather(*(_client(port, texts, start + 60 * MINUTES) for _ in range(CLIENTS)))
    for _ in range(MINUTES):
        await asyncio.sleep(60)
        megabytes.append(server.memory_info().rss / 1e6)
    return sum(await clients) / (time.monotonic() - start), megabytes


def server() -> None:
    """MiniLM with an untrained head, since only its speed matters."""
    with tempfile.TemporaryDirectory() as folder:
        load_for_training(DEFAULT_MODEL, ["ok", "toxic"]).save_pretrained(folder)
        load_tokenizer(DEFAULT_MODEL).save_pretrained(folder)
        own, texts = Guard(folder, "toxic"), tweets()[:IN_PROCESS_TEXTS]
        own(GUARD_WARM_UP)
        seconds, _ = timed(lambda: [own.batch(texts[at : at + CLIENTS]) for at in range(0, len(texts), CLIENTS)])
        with serving(folder, "--positive=toxic") as (port, process):
            rate, megabytes = asyncio.run(_load(port, process))
    in_process, memory = len(texts) / seconds, ", ".join(f"{one:,.0f}" for one in megabytes)
    work = f"`camo serve` with {CLIENTS} clients for {MINUTES} minutes, beside batches of {CLIENTS} in one process"
    row(work, f"{rate:.0f} a second; {memory} MB", f"{in_process:.0f} a second", f"{rate / in_process:.0%}")
