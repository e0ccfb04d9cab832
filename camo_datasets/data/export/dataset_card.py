"""The dataset card, whose `configs` metadata is what `load_dataset` reads."""

from collections.abc import Callable, Container
from typing import Any

from camo_datasets.data.corpus import describe_dropped
from camo_datasets.data.export.cards import CARD_FILE, Card, fill
from camo_datasets.data.export.manifest import DATA_FILE, Manifest, by_origin
from camo_datasets.engine.levels import all_levels
from camo_datasets.errors import CamoError

_DEFAULTS = {"task_categories": ["text-classification"], "tags": ["word-camouflage", "not-for-all-audiences"]}


def _is_ours(entry: dict[str, Any]) -> bool:
    try:
        return all(DATA_FILE.fullmatch(path) for split in entry["data_files"] for path in split["path"])
    except (LookupError, TypeError):
        return False


def other_configs(card: Card) -> list[dict[str, Any]]:
    """Returns the configs on the card that camo didn't make."""
    return [entry for entry in card.entries("configs") if not _is_ours(entry)]


def unrecorded_configs(card: Card, manifest: Manifest, exists: Callable[[str], bool]) -> list[dict[str, Any]]:
    """Returns configs that camo made and that still load, though the manifest that described them is lost."""
    ours = [entry for entry in card.entries("configs") if _is_ours(entry) and entry.get("config_name") not in manifest]
    return [entry for entry in ours if all(exists(path) for split in entry["data_files"] for path in split["path"])]


def check_names_are_free(card: Card, names: Container[str], place: object) -> None:
    for entry in other_configs(card):
        if entry.get("config_name") in names:
            raise CamoError(
                f"The {CARD_FILE} in {place} has a config {entry['config_name']} that camo didn't make. "
                "Rename it there, or build under another --name."
            )


def dataset_card(card: Card, manifest: Manifest, exists: Callable[[str], bool], place: object, load_as: str) -> bytes:
    """Returns the card with the manifest's configs, listed and described."""
    check_names_are_free(card, manifest, place)
    unrecorded = unrecorded_configs(card, manifest, exists)
    listed = {entry.get("config_name"): entry for entry in card.entries("configs")}
    configs = []
    for name, config in manifest.items():
        files = [{"split": split, "path": paths} for split, paths in config.files.items()]
        earlier = listed.get(name, {})  # The owner may have made it the default.
        configs.append(earlier | {"config_name": name, "data_files": files})
    # Sizes recorded for earlier rows would fail the check that `datasets` makes.
    infos = card.entries("dataset_info")
    current = [info for info in infos if info.get("config_name") not in manifest]
    metadata = {} if current == infos else {"dataset_info": current or None}
    metadata["configs"] = other_configs(card) + unrecorded + configs
    card = card.with_defaults(_DEFAULTS).with_metadata(metadata)
    groups = by_origin(manifest)
    used_levels = {config.level for config in manifest.values()}
    text = fill(
        "camo_datasets.data.export",
        "dataset_card.md.jinja",
        groups=groups,
        corpora=[origin.corpus for origin, _ in groups],
        load_as=load_as,
        unrecorded=[entry.get("config_name") for entry in unrecorded],
        first=next(iter(manifest)),
        levels={name: level.about for name, level in all_levels().items() if name in used_levels},
        describe_dropped=describe_dropped,
    )
    return card.render(text)
