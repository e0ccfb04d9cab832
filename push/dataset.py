"""Publishes a folder that `build` wrote."""

import re
from pathlib import Path
from typing import Any

from camo_datasets.data.export.build import read_folder
from camo_datasets.data.export.cards import CARD_FILE
from camo_datasets.data.export.dataset_card import dataset_card, other_configs, unrecorded_configs
from camo_datasets.data.export.manifest import (
    DATA_FILE,
    MANIFEST_FILE,
    Manifest,
    by_origin,
    data_files,
    dump_manifest,
    is_intact,
    merge,
    parse_manifest,
)
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike
from camo_datasets.push.hub import Push, Remote, Repository

_TABLE = re.compile(r"[^.].*\.(?P<format>parquet|arrow|csv|tsv|jsonl?)(\.\w+)?")


def _check_other_data(remote: Remote, repo: str) -> None:
    """Refuses a repository whose own data would stop loading once camo's configs are on its card."""
    theirs = (path for path in remote.paths if path != MANIFEST_FILE and not DATA_FILE.fullmatch(path))
    formats = {table["format"] for table in map(_TABLE.fullmatch, theirs) if table}
    if formats and not remote.card.entries("configs"):
        fix = f"List them under `configs` in its {CARD_FILE}, or push to another repository"
        raise CamoError(f"{repo} has data files that its card doesn't list, and new configs would hide them. {fix}.")
    if other_configs(remote.card) and "parquet" not in formats:
        fix = "Convert them to Parquet, or push to another repository"
        raise CamoError(f"{repo} has configs in another format, and datasets reads only one a repository. {fix}.")


def _notes(manifest: Manifest) -> list[str]:
    notes = [
        f"{origin.corpus}: {len(configs)} configs, each with the full text of {sum(origin.rows.values()):,} rows, "
        f"in the columns {', '.join(origin.columns)}. {origin.terms}".strip()
        for origin, configs in by_origin(manifest)
    ]
    return [*notes, f"{CARD_FILE} and {MANIFEST_FILE} quote a few rows. The card has what you wrote on the folder's."]


@entry_point(Repository)
def push_dataset(folder: PathLike, repo: str, **options: Any) -> Push:
    """Publishes a built folder's configs. The repository keeps its other configs and its card's text.

    Args:
        folder: A folder that `build` wrote.
        repo: The repository, as owner/name. It is created if need be.
    """
    repository = Repository(repo, "dataset", **options)
    root = Path(folder).expanduser()
    manifest, card = read_folder(root)
    if not manifest:
        raise CamoError(f"{root} has no {MANIFEST_FILE}. Give a folder that `camo build` wrote.")
    for path in data_files(manifest):
        if not is_intact(root, path):
            raise CamoError(f"{root / path} is missing, or has changed since it was built. Build the folder again.")
    unrecorded = unrecorded_configs(card, manifest, lambda path: (root / path).is_file())
    if unrecorded:
        lost = [entry.get("config_name") for entry in unrecorded]
        raise CamoError(
            f"{MANIFEST_FILE} has no record of {lost[:5]}. Build those configs again, or delete their folders."
        )
    metadata = {key: value for key, value in card.metadata.items() if key not in ("configs", "dataset_info")}

    def plan(remote: Remote) -> Push:
        _check_other_data(remote, repo)
        earlier = parse_manifest(remote.manifest, repo)
        exists = remote.paths.__contains__
        merged = merge(earlier, manifest, exists)
        joint_card = remote.card.with_defaults(metadata).with_text_of(card)
        files: dict[str, Path | bytes] = {
            CARD_FILE: dataset_card(joint_card, merged, exists, repo, repo),
            MANIFEST_FILE: dump_manifest(merged),
            **{path: root / path for path in data_files(manifest)},
        }
        replaced = remote.paths.intersection(data_files(earlier)).difference(data_files(merged))
        return Push(files, _notes(manifest), sorted(replaced))

    return repository.push(plan, f"Add or update {len(manifest)} camouflaged configs")
