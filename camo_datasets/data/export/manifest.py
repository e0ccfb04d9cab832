"""What a built folder holds, and how each config was made."""

import hashlib
import json
import logging
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_64, xxh3_64_hexdigest

from camo_datasets.files import stored_json

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
MANIFEST_FILE = "camo.json"
DATA_FILE = re.compile(r"data/[\w-]+/[\w.]+-\d{5,}-(?P<hash>[0-9a-f]{16})\.parquet")


def content_hash(file: Path) -> str:
    with file.open("rb") as contents:
        return hashlib.file_digest(contents, xxh3_64).hexdigest()


def is_intact(folder: Path, path: str) -> bool:
    """Whether this is a data file as camo wrote it. Its name says what it must hold."""
    named = DATA_FILE.fullmatch(path)
    return bool(named and (folder / path).is_file() and content_hash(folder / path) == named["hash"])


def public_settings(camouflage: Mapping[str, Any]) -> dict[str, Any]:
    """Returns camouflage settings without the user's words and patterns, which may be a private block list."""

    def summary(items: Any) -> str:
        items = [items] if isinstance(items, str) else list(items)
        return f"a list of {len(items)}, digest {xxh3_64_hexdigest(ascii(items).encode())[:8]}"

    keywords = camouflage["keywords"]
    protect = camouflage["protect"]
    return {
        **camouflage,
        "keywords": keywords if isinstance(keywords, str) else summary(keywords),
        "protect": summary(protect) if protect else None,
    }


@dataclass(frozen=True)
class Origin:
    """The data, settings and version that some configs were made from."""

    corpus: str
    digest: str
    classes: list[str]
    columns: list[str]
    rows: dict[str, int]  # This counts the rows of each split.
    dropped: dict[str, int]
    credit: str
    terms: str
    camouflage: dict[str, Any]
    version: str


@dataclass(frozen=True)
class Config:
    """One config in a built folder.

    Attributes:
        origin: What it was made from.
        level: The name of its level.
        percent: The percentage of its rows that were selected for camouflage.
        files: Each split's paths, in order, relative to the folder.
        changed: How many rows were changed.
        example: The start of the first changed row, plain and camouflaged.
    """

    origin: Origin
    level: str
    percent: int
    files: dict[str, list[str]]
    changed: int
    example: list[str]

    @property
    def paths(self) -> list[str]:
        return [path for paths in self.files.values() for path in paths]


Manifest = dict[str, Config]


def by_origin(manifest: Manifest) -> list[tuple[Origin, Manifest]]:
    groups: dict[str, tuple[Origin, Manifest]] = {}
    for name, config in manifest.items():
        _, configs = groups.setdefault(repr(config.origin), (config.origin, {}))
        configs[name] = config
    return list(groups.values())


def data_files(manifest: Manifest) -> list[str]:
    return [path for config in manifest.values() for path in config.paths]


def dump_manifest(manifest: Manifest) -> bytes:
    def without_origin(config: Config) -> dict[str, Any]:
        return {key: value for key, value in vars(config).items() if key != "origin"}

    builds = [
        {"origin": asdict(origin), "configs": {name: without_origin(config) for name, config in configs.items()}}
        for origin, configs in by_origin(manifest)
    ]
    return json.dumps({"format_version": FORMAT_VERSION, "builds": builds}, indent=1).encode() + b"\n"


def parse_manifest(contents: bytes | None, place: object) -> Manifest:
    """Returns the manifest that was read from `place`, a folder or a repository. It is empty if there was none."""
    if contents is None:
        return {}
    advice = "Move it away: the configs that it described stay on the card, and can be built again"
    with stored_json(contents, f"The {MANIFEST_FILE} in {place}", newest=FORMAT_VERSION, advice=advice) as stored:
        manifest = {
            name: Config(Origin(**build["origin"]), **config)
            for build in stored["builds"]
            for name, config in build["configs"].items()
        }
        if not all(map(DATA_FILE.fullmatch, data_files(manifest))):
            raise ValueError("It lists a file that isn't camo's.")
    return manifest


def _some(names: Iterable[str]) -> str:
    first, *others = names
    return f"{first} and {len(others)} more" if others else first


def merge(earlier: Manifest, new: Manifest, exists: Callable[[str], bool]) -> Manifest:
    """Returns the new configs with those earlier ones that still have their files. Each keeps its own origin."""
    kept = {name: config for name, config in earlier.items() if name not in new}
    if lost := [name for name, config in kept.items() if not all(map(exists, config.paths))]:
        logger.warning("No longer listed, because files are missing: %s.", _some(lost))
    other_data = [name for name in new if name in earlier and earlier[name].origin.digest != new[name].origin.digest]
    if other_data:
        logger.warning(
            "Replaced, and made from other data before: %s. To keep two corpora side by side, build with --name.",
            _some(other_data),
        )
    origins = [origin for origin, _ in by_origin(new)]
    corpora = {origin.corpus for origin in origins}
    older = [
        name
        for name, config in kept.items()
        if name not in lost and config.origin.corpus in corpora and config.origin not in origins
    ]
    if older:
        logger.warning("Kept from a build with other data or settings, which the card says: %s.", _some(older))
    merged = {name: config for name, config in (earlier | new).items() if name not in lost}
    return {name: config for _, configs in by_origin(merged) for name, config in configs.items()}
