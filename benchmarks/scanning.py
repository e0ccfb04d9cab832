"""What a scan finds in other people's disguises that nothing was fitted to: python -m benchmarks.scanning"""

from random import Random
from statistics import mean

from benchmarks import outside
from benchmarks.harness import tweets
from camo_datasets import Restorer
from camo_datasets.scanning import Message, Summary, examine, merge
from camo_datasets.scanning.examining import DEFAULT_SUSPICION

SETS = {
    "the authors' l1-v1": ("l1-v1", None),
    "Hatemoji": ("outside/hatemoji", None),
    "HateCheck, leet": ("human/hatecheck", "leet"),
    "HateCheck, spaced": ("human/hatecheck", "space_add"),
    "NoisyHate": ("human/noisyhate", None),
}
ROWS, PLANTED, SPELLING = 100_000, 30, "gr00m3r"


def _found(texts: list[str]) -> str:
    return f"{mean(suspicion >= DEFAULT_SUSPICION for suspicion in Restorer().suspicion(texts)):.1%}"


def _summary(texts: list[str], since: Summary | None = None) -> Summary:
    return merge([examine(list(map(Message, texts)))], since)


def _rising(summary: Summary) -> list[str]:
    return [" ".join([one.word, *one.spellings]) for one in summary.rising or ()]


def main() -> None:
    halves = [outside.ordinary(development=is_fitted) for is_fitted in (True, False)]
    ordinary = {kind: halves[0][kind] + texts for kind, texts in halves[1].items()}
    print(f"| ordinary text | {_found([text for texts in ordinary.values() for text in texts])} |")
    for kind, texts in ordinary.items():
        print(f"| … {kind} | {_found(texts)} |")
    for title, (name, kind) in SETS.items():
        pairs = [one for one in outside.pairs(name, development=False) if kind in (None, one.kind)]
        print(f"| {title} | {_found([one.text for one in pairs if one.text != one.original])} |")

    random, real = Random(0), [*tweets(), *tweets("constraint"), *(text for own in ordinary.values() for text in own)]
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
