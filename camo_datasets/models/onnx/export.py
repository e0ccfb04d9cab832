"""An export's folder, and whether it still stands for the model that it was made from."""

import codecs
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import xxhash

from camo_datasets.checks import check_fields
from camo_datasets.errors import CamoError
from camo_datasets.files import stored_json
from camo_datasets.models.head import Head
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.tokens import SpecialTokens
from camo_datasets.restore import RESTORER_FILE

EXACT_GRAPH = "32-bits.onnx"
ROUGH_GRAPH = "8-bits.onnx"
TOKENIZER_FILE = "tokenizer.json"
# The probe is a tiny graph that adds up this many numbers in 8 bits, to show whether a CPU does that rightly.
OVERFLOW_PROBE = "overflow-probe.onnx"
PROBE_WIDTH = 256
EXPORT_AGAIN = "To export it again, run `camo guard` on the guard's folder in the full install"

_MANIFEST_FILE = "export.json"
_FORMAT_VERSION = 1
# These files of a model's folder decide its logits.
_BINARY_FILES = ("*.safetensors", "pytorch_model*.bin", "adapter_model.bin", "*.model")
_TEXT_FILES = (
    *("config.json", "adapter_config.json", "*.index.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt"),
    *("vocab.json", "merges.txt", "added_tokens.json", "special_tokens_map.json"),
    *("modeling*.py", "configuration*.py", "tokenization*.py"),
)


def _files(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """Hidden files are left out, since macOS adds one beside each file that it copies."""
    return [file for pattern in patterns for file in folder.glob(pattern) if not file.name.startswith(".")]


def _digest_of_binary(file: Path) -> str:
    digest = xxhash.xxh3_128()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def _digest_of_text(file: Path) -> str:
    """Git and editors change line endings, which changes no model."""
    lines = file.read_bytes().removeprefix(codecs.BOM_UTF8).rstrip().splitlines()
    return xxhash.xxh3_128_hexdigest(b"\n".join(lines))


def fingerprint(model: Path, options: ModelOptions) -> dict[str, Any]:
    """Returns all that an export depends on: a digest of each of the model's files, and two of the options."""
    try:
        binaries = {file.name: _digest_of_binary(file) for file in _files(model, _BINARY_FILES)}
        texts = {file.name: _digest_of_text(file) for file in _files(model, _TEXT_FILES)}
    except OSError as error:
        raise CamoError(f"{error.filename} can't be read: {error.strerror}.") from None
    return {**binaries, **texts, "max_length": options.max_length, "multi_label": options.multi_label}


@dataclass(frozen=True)
class Manifest:
    """The contents of export.json.

    Attributes:
        made_from: The model's `fingerprint`.
        head: What the logits mean.
        special_tokens: The tokenizer's special tokens.
        rough_error: How far the 8-bit graph's log-odds may be from the exact ones. None if there is no such graph.
    """

    made_from: Mapping[str, Any]
    head: Head
    special_tokens: SpecialTokens
    rough_error: float | None = None

    def write(self, folder: Path) -> None:
        contents = {"format_version": _FORMAT_VERSION, **asdict(self)}
        (folder / _MANIFEST_FILE).write_text(json.dumps(contents, indent=2) + "\n", "utf-8")

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        file = folder / _MANIFEST_FILE
        with stored_json(file, file, newest=_FORMAT_VERSION, advice="Copy it again") as state:
            head = Head(**state["head"])
            special_tokens = SpecialTokens(**state["special_tokens"])
            manifest = cls(state["made_from"], head, special_tokens, state["rough_error"])
            for record in (manifest, head, special_tokens):
                check_fields(record)
        return manifest


@dataclass(frozen=True)
class Export:
    """An export that has been found to match its model.

    Attributes:
        folder: Its own folder.
        model: The folder of the transformers model.
        manifest: What its export.json held.
    """

    folder: Path
    model: Path
    manifest: Manifest

    @classmethod
    def open(cls, folder: Path, model: Path, options: ModelOptions) -> "Export":
        """Raises `CamoError` if the model has changed. Its files may be missing, as the export needs none of them."""
        manifest = Manifest.read(folder)
        for name, value in fingerprint(model, options).items():
            if manifest.made_from.get(name) != value:
                raise CamoError(f"Its {name} was changed after the export.")
        return cls(folder, model, manifest)

    def copy_model(self, folder: Path) -> str:
        """Copies the model's files, which takes no torch, and returns where in the folder they are."""
        for file in _files(self.model, (*_BINARY_FILES, *_TEXT_FILES, RESTORER_FILE)):
            shutil.copyfile(file, folder / file.name)
        return "."

    def copy(self, folder: Path) -> None:
        for file in _files(self.folder, ["*"]):
            shutil.copyfile(file, folder / file.name)
