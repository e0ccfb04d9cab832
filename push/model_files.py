"""Which files of a saved model may leave the machine, and in what form."""

import json
import re
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from camo_datasets.errors import CamoError
from camo_datasets.restore import RESTORER_FILE

CONFIG_FILE = "config.json"
_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"
_SETTINGS = (CONFIG_FILE, "tokenizer_config.json")
_VOCABULARIES = (
    *("tokenizer.json", "vocab.txt", "vocab.json", "merges.txt", "bpe.codes", "dict.txt", "entity_vocab.json"),
    *("sentencepiece.bpe.model", "sentencepiece.model", "spiece.model", "spm.model", "tokenizer.model"),
    *("added_tokens.json", "special_tokens_map.json"),
)
_ANY_WEIGHTS = re.compile(
    r"(?!training_args)[^/]+\.(safetensors|bin|h5|msgpack|onnx|ot)(\.index\.json)?|adapter_config\.json|onnx/.+"
)
_PRIVATE_KEY = re.compile(r"(.*_)?(path|dir|file|folder)|(use_auth_|auth_|hf_|hub_|access_|api_)?token|api_key")
_PRIVATE_VALUE = re.compile(r"^(/[^/\s]+/|~[/\\]|\.\.?[/\\]|[A-Za-z]:[/\\]|\\\\\w|file:)|\bhf_[A-Za-z0-9]{20}")
_NAMES = ("id2label", "label2id", "added_tokens_decoder", "classes", "harmful")  # A label may look like a path.


def is_model_file(path: str) -> bool:
    """Whether a file in a repository would be loaded as part of some model."""
    return path in (*_SETTINGS, *_VOCABULARIES, RESTORER_FILE) or bool(_ANY_WEIGHTS.fullmatch(path))


def without_private(value: Any, removed: list[str], key: str = "") -> Any:
    """Returns JSON without its local paths and access tokens. The keys that held them are added to `removed`."""

    def stays(key: str, item: Any) -> bool:
        if isinstance(item, str) and item and (_PRIVATE_KEY.fullmatch(key) or _PRIVATE_VALUE.search(item)):
            removed.append(key)
            return False
        return True

    if key in _NAMES:
        return value
    if isinstance(value, dict):
        return {key: without_private(item, removed, key) for key, item in value.items() if stays(key, item)}
    if isinstance(value, list):
        return [without_private(item, removed, key) for item in value if stays(key, item)]
    return value


def read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise CamoError(f"{file} is missing or damaged. Save the model again, with its tokenizer.") from None


def _weights(folder: Path) -> list[str]:
    if (folder / _WEIGHTS).is_file():
        return [_WEIGHTS]
    shards = set(read_json(folder / _INDEX).get("weight_map", {}).values()) if (folder / _INDEX).is_file() else set()
    if not shards or not shards <= {file.name for file in folder.glob("*.safetensors")}:
        raise CamoError(f"{folder} lacks its weights as safetensors. Save the model again with save_pretrained.")
    return [_INDEX, *sorted(shards)]


def _own_code(folder: Path, settings: dict[str, Any]) -> list[str]:
    """Returns the modules of a model that is loaded with `trust_remote_code`."""
    modules = set(re.findall(r'"(\w+)\.\w+"', json.dumps(settings.get("auto_map"))))
    scripts = [file for module in modules if (file := folder / f"{module}.py").is_file()]
    if not scripts:
        return []
    from transformers.dynamic_module_utils import get_relative_import_files

    return sorted({Path(file).name for script in scripts for file in [script, *get_relative_import_files(script)]})


def model_files(folder: Path) -> tuple[dict[str, Path | bytes], list[str]]:
    """Returns the weights, settings and tokenizer and nothing else, with notes on what that holds."""
    files: dict[str, Path | bytes] = {name: folder / name for name in _weights(folder)}
    for name in (name for name in files if name != _INDEX):
        try:
            safe_open(folder / name, "numpy")
        except SafetensorError as error:
            raise CamoError(f"{folder / name} is cut short, or is a git-lfs pointer: {error}.") from None
    files |= {name: folder / name for name in _VOCABULARIES if (folder / name).is_file()}
    notes = []
    for name in _SETTINGS:
        removed: list[str] = []
        settings = without_private(read_json(folder / name), removed)
        files[name] = json.dumps(settings, indent=2).encode() + b"\n"
        files |= {script: folder / script for script in _own_code(folder, settings)}
        if removed:
            notes.append(f"Left out of {name}, as local paths or tokens: {', '.join(dict.fromkeys(removed))}.")
    return files, notes
