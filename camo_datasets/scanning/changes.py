"""Finds what two scans didn't look for in the same way. If that were compared, it would seem to rise."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from xxhash import xxh3_64_hexdigest, xxh32_hexdigest

from camo_datasets.errors import CamoError, flag
from camo_datasets.restore import Restorer
from camo_datasets.results.folder import describe_model
from camo_datasets.version import VERSION


def _word_digests(text: str) -> list[str]:
    return [xxh32_hexdigest(word.encode()) for word in text.casefold().split()]


def describe_reading(restorer: Restorer, model: Any, model_options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a scan's settings, as far as they decide what it finds.

    Of the user's own words they hold only digests.
    """
    settings: dict[str, Any] = {"lang": restorer.lang, "camo": VERSION}
    own_words = [*restorer.prefer, *dict(restorer.vocabulary), *dict(restorer.spellings)]
    if own_words:
        settings["own_words"] = " ".join(sorted(set(_word_digests(" ".join(own_words)))))
    if restorer.sightings or not restorer.alphabets:
        settings["glyphs_digest"] = xxh3_64_hexdigest(repr((restorer.sightings, restorer.alphabets)).encode())
    if model is not None:
        described = describe_model(model)
        settings["model"] = described["model"]
        if files := described.get("model_digest"):
            settings["model_digest"] = xxh3_64_hexdigest(repr((files, sorted(model_options.items()))).encode())
    return settings


def check_comparable(now: Mapping[str, Any], earlier: Mapping[str, Any]) -> None:
    """Refuses a change that could touch any count."""
    for key in ("lang", "min_suspicion"):
        if earlier.get(key, now[key]) != now[key]:
            raise CamoError(f"The earlier scan had {flag(key, earlier[key])}. Use the same.")
    if "camo" in earlier and earlier.get("glyphs_digest") != now.get("glyphs_digest"):
        raise CamoError("The earlier scan's restorer knew other glyphs. Use the same, or scan its messages again.")


@dataclass(frozen=True)
class Change:
    """What a comparison must leave out."""

    words: frozenset[str] = frozenset()  # The digests of the words that only one of the two restorers was taught.
    model: bool = False  # The model may be another. A function or a service can change under one name.
    version: bool = False
    retries: bool = False  # Only the later scan looked for them.

    def touches(self, word: str, spelling: str) -> bool:
        return not self.words.isdisjoint(_word_digests(f"{word} {spelling}"))

    def notes(self) -> Iterator[str]:
        if self.words:
            yield (
                "The blocklist or your own terms have changed since the earlier scan. "
                f"No trend counts the messages with the words that differ ({len(self.words):,})."
            )
        if self.model:
            yield "The earlier scan may have had another model or none, so no trend counts what only the guard found."
        if self.retries:
            yield "The earlier scan didn't look for retries, so no trend counts them."
        if self.version:
            yield "Another version of camo made the earlier scan, so a spelling that it couldn't read may seem to rise."


def find_change(now: Mapping[str, Any], earlier: Mapping[str, Any]) -> Change:
    """Compares two scans' settings."""
    words_now = frozenset(now.get("own_words", "").split())
    words_before = frozenset(earlier.get("own_words", "").split())
    is_same_model = "model_digest" in now and now["model_digest"] == earlier.get("model_digest")
    return Change(
        words=words_now ^ words_before,
        model="model" in now and not is_same_model,
        version=earlier.get("camo") != now["camo"],
        retries="retries" in now and "retries" not in earlier,
    )
