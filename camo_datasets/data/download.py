"""Finds a built-in corpus's files: in the user's folder, or by a pinned download."""

import hashlib
import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike, atomic_write

logger = logging.getLogger(__name__)

_DEFAULT_HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Pinned:
    """A corpus's files at one commit.

    Attributes:
        corpus: Its name.
        location: Where the files are on GitHub, as owner/repository/commit and perhaps a folder.
        digests: The SHA-256 digest of each file, by name.
    """

    corpus: str
    location: str
    digests: Mapping[str, str]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _how_to_supply(pinned: Pinned) -> str:
    repository = "/".join(pinned.location.split("/")[:2])
    return (
        f"Get {', '.join(pinned.digests)} from https://github.com/{repository}, put them in DIR/{pinned.corpus}/, "
        "and set CAMO_DATA_DIR=DIR or pass --data-dir DIR (data_dir= in Python)."
    )


def _download(pinned: Pinned, name: str) -> Path:
    import datasets
    import httpx2

    path = Path(datasets.config.HF_DATASETS_CACHE, "camo-corpora", pinned.corpus, name)
    if path.is_file() and _sha256(path) == pinned.digests[name]:
        return path
    host = os.environ.get("CAMO_MIRROR", _DEFAULT_HOST).rstrip("/")
    url = f"{host}/{pinned.location}/{name}"
    if datasets.config.HF_HUB_OFFLINE:
        raise CamoError(f"{name} is not cached, and offline mode is on. {_how_to_supply(pinned)}")
    try:
        response = httpx2.get(url, timeout=_TIMEOUT_SECONDS, follow_redirects=True).raise_for_status()
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        reason = (
            f"HTTP {error.response.status_code}" if isinstance(error, httpx2.HTTPStatusError) else type(error).__name__
        )
        raise CamoError(f"Could not download {url} ({reason}). {_how_to_supply(pinned)}") from None
    if hashlib.sha256(response.content).hexdigest() != pinned.digests[name]:
        raise CamoError(f"{url} does not have the pinned SHA-256 digest. {_how_to_supply(pinned)}")
    with atomic_write(path) as draft:
        draft.write_bytes(response.content)
    return path


def locate(pinned: Pinned, data_dir: PathLike | None) -> list[Path]:
    """Finds the files, in the order of their digests."""
    root = data_dir or os.environ.get("CAMO_DATA_DIR")
    if not root:
        return [_download(pinned, name) for name in pinned.digests]
    folder = Path(root).expanduser()
    if (folder / pinned.corpus).is_dir():
        folder /= pinned.corpus
    for name, digest in pinned.digests.items():
        if not (folder / name).is_file():
            raise CamoError(f"There is no {name} in {folder}. {_how_to_supply(pinned)}")
        if _sha256(folder / name) != digest:
            logger.warning("%s is not the published file, so scores may not be comparable with others'.", name)
    return [folder / name for name in pinned.digests]
