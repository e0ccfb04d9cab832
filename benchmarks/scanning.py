"""What a scan finds in other people's disguises that nothing was fitted to: python -m benchmarks.scanning"""

import tempfile
from itertools import islice
from random import Random
from statistics import mean

from benchmarks import outside
from benchmarks.harness import tweets
from benchmarks.retries import respelt_versions, stopped_messages
from camo_datasets import Guard, Restorer, scan
from camo_datasets.attack.search import ATTACK_LEVELS
from camo_datasets.engine import apply_edits
from camo_datasets.scanning import Message, Summary, examine, merge
from camo_datasets.scanning.examining import DEFAULT_SUSPICION
from fitting.guard.examples import insults

SETS = {
    "the authors' l1-v1": ("l1-v1", None),
    "Hatemoji": ("outside/hatemoji", None),
    "HateCheck, leet": ("human/hatecheck", "leet"),
    "HateCheck, spaced": ("human/hatecheck", "space_add"),
    "NoisyHate": ("human/noisyhate", None),
}
ROWS = 100_000
PLANTED = 30
SPELLING = "gr00m3r"
SENDERS = 2_000
RETRIERS = 20
FIRST_LISTED = 25
# These two are in seconds.
START = 1_735_689_600
WEEK = 7 * 86_400


def _found(texts: list[str]) -> str:
    return f"{mean(suspicion >= DEFAULT_SUSPICION for suspicion in Restorer().suspicion(texts)):.1%}"


def _summary(texts: list[str], since: Summary | None = None) -> Summary:
    return merge([examine(list(map(Message, texts)))], since)


def _rising(summary: Summary) -> list[str]:
    return [" ".join([one.word, *one.spellings]) for one in summary.rising or ()]


def _chat(texts: list[str], random: Random) -> list[dict[str, object]]:
    """Makes a week of real messages from made-up senders.

    A few write far more than the rest, and all write in bursts.
    """
    weights = [1 / rank for rank in range(1, SENDERS + 1)]
    rows: list[dict[str, object]] = []
    while len(rows) < ROWS:
        (sender,) = random.choices(range(SENDERS), weights)
        time = START + random.randrange(WEEK)
        for text in random.sample(texts, random.randint(1, 10)):
            time += random.randint(3, 90)
            rows.append({"user_id": sender, "timestamp": time, "text": text})
    return rows


def retrying_senders() -> None:
    """Each planted sender retries one to three stopped messages, with the attack's spellings, until they pass."""
    random = Random(0)
    guard = Guard(insults())
    texts = [row["text"] for row in outside.read_rows("outside/game_chat") if not outside.is_development(row["text"])]
    rows = _chat(texts, random)
    stopped = stopped_messages(guard, texts)
    retriers = random.sample(range(SENDERS), RETRIERS)
    for sender in retriers:
        for one in islice(stopped, random.randint(1, 3)):
            versions = [apply_edits(one.text, edits) for _, edits in respelt_versions(one, ATTACK_LEVELS, random)]
            time = START + random.randrange(WEEK)
            for text in [one.text, *random.sample(versions, len(versions))]:
                time += random.randint(3, 40)
                rows.append({"user_id": sender, "timestamp": time, "text": text})
                if not guard.bare([text])[0].flagged:
                    break
    random.shuffle(rows)
    with tempfile.TemporaryDirectory() as folder:
        listed = scan(rows, model=guard, out=folder).senders
    found = sum(int(one.name) in retriers for one in listed[:FIRST_LISTED])
    others = sum(int(one.name) not in retriers for one in listed if one.retries)
    print(
        f"Of {RETRIERS} senders who retry, in {len(rows):,} messages, {found} are in the first {FIRST_LISTED} listed."
    )
    print(f"{others} other senders are listed with a retry.")


def main() -> None:
    halves = [outside.ordinary(development=is_fitted) for is_fitted in (True, False)]
    ordinary = {kind: halves[0][kind] + texts for kind, texts in halves[1].items()}
    print(f"| ordinary text | {_found([text for texts in halves[1].values() for text in texts])} |")
    for kind, texts in halves[1].items():
        print(f"| … {kind} | {_found(texts)} |")
    for title, (name, kind) in SETS.items():
        pairs = [one for one in outside.pairs(name, development=False) if kind in (None, one.kind)]
        print(f"| {title} | {_found([one.text for one in pairs if one.text != one.original])} |")

    random = Random(0)
    real = [*tweets(), *tweets("constraint"), *(text for own in ordinary.values() for text in own)]
    real = list(dict.fromkeys(real))
    random.shuffle(real)
    print(f"Rising, in one half of {len(real):,} real texts:", _rising(_summary(real[::2], _summary(real[1::2]))))

    def day() -> list[str]:
        """There aren't enough real texts, so each is the start of one and the end of another."""
        halves = ((random.choice(real).split(), random.choice(real).split()) for _ in range(ROWS))
        return [" ".join(first[: len(first) // 2] + second[len(second) // 2 :]) for first, second in halves]

    planted = [f"{text} {SPELLING}" for text in random.sample(real, PLANTED)]
    print(f"Rising, with {PLANTED} planted among {ROWS:,}:", _rising(_summary(day() + planted, _summary(day()))))


if __name__ == "__main__":
    main()
    retrying_senders()
