"""Loads models and tokenizers, and refuses those that would load as something else."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils import cached_file, find_adapter_config_file, is_peft_available
from transformers.utils import logging as transformers_logging

from camo_datasets.errors import CamoError
from camo_datasets.files import PathLike
from camo_datasets.models.classifier import SAVED_SETTINGS, SETTINGS_KEY, Classifier
from camo_datasets.models.precision import best_device
from camo_datasets.restore import RESTORER_FILE, Restorer

_DROPOUTS = ("dropout", "dropout_rate", "hidden_dropout", "hidden_dropout_prob", "resid_pdrop")
_LFS_POINTER = b"version https://git-lfs"
_LONGEST_POINTER = 1_024


def _likely_cause(name: str, error: Exception) -> str | None:
    """Explains the failures whose own message would mislead."""
    if "trust_remote_code" in str(error):
        return "it comes with code of its own. If you trust that, pass --trust-remote-code."
    for file in Path(name).glob("*.*"):
        if file.stat().st_size < _LONGEST_POINTER and file.is_file() and file.read_bytes().startswith(_LFS_POINTER):
            return f"{file.name} is a git-lfs pointer, and not the file itself. Run `git lfs pull` there."
    if isinstance(error, SafetensorError):
        return f"its weights are damaged or cut short ({error}). Copy or download them again."
    if isinstance(error, ValueError) and not is_peft_available():
        with suppress(OSError, ValueError):
            if find_adapter_config_file(name):
                return "it is a PEFT adapter. Run `pip install peft`, or merge it into its base model."
    return None


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Loads quietly, since we check the weights ourselves, and turns a failure into a message."""
    verbosity = transformers_logging.get_verbosity()
    had_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    except CamoError:
        raise
    except Exception as error:  # Damaged weights raise whatever their format's library likes.
        cause = (str(error).splitlines() or [type(error).__name__])[0]
        raise CamoError(f"The model {name} can't be loaded: {_likely_cause(name, error) or cause}") from None
    finally:
        transformers_logging.set_verbosity(verbosity)
        if had_bars:
            transformers_logging.enable_progress_bar()


def load_tokenizer(name: str, *, trust_remote_code: bool = False) -> Any:
    with _loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=trust_remote_code)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # A folder with no tokenizer files silently gives this.
        raise CamoError(f"The model {name} has no tokenizer. Save it there with tokenizer.save_pretrained.")
    return tokenizer


def _load_model(name: str, trust_remote_code: bool, **options: Any) -> tuple[Any, dict[str, Any]]:
    """Loads the model in 32 bits whatever its checkpoint holds, and says which weights the checkpoint lacked."""
    return AutoModelForSequenceClassification.from_pretrained(
        name,
        dtype=torch.float32,
        trust_remote_code=trust_remote_code,
        # On a GPU, transformers would otherwise fetch code from the Hub and run it, and fail when offline.
        use_kernels=False,
        output_loading_info=True,
        **options,
    )


def load_for_training(
    name: str, classes: Sequence[str], *, dropout: float | None = None, trust_remote_code: bool = False
) -> Any:
    """Loads a model, and gives it a head for `classes`."""
    with _loading(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=trust_remote_code)
        config.id2label = dict(enumerate(classes))
        config.label2id = {label: index for index, label in enumerate(classes)}
        config.problem_type = "single_label_classification"
        vars(config).pop(SETTINGS_KEY, None)  # They were for the head that is being replaced.
        if dropout is not None:
            config.update({setting: dropout for setting in _DROPOUTS if hasattr(config, setting)})
        # The checkpoint may have a head for other classes.
        model, loaded = _load_model(name, trust_remote_code, config=config, ignore_mismatched_sizes=True)
    # Only the head may be new, with the pooler under it, which masked language models are saved without.
    new = [*loaded["missing_keys"], *(key for key, *_ in loaded["mismatched_keys"])]
    random = [key for key in new if key.startswith(f"{model.base_model_prefix}.") and ".pooler." not in key]
    if random:
        raise CamoError(
            f"The checkpoint {name} doesn't match a {type(model).__name__}: {len(random)} of its weights, such as "
            f"{min(random)}, are missing or of another size, so training would start from random ones."
        )
    return model


def _find_restorer(name: str) -> Restorer | None:
    # A Hub that can't be reached is an error here: without its restorer, the model would silently be another.
    found = cached_file(name, RESTORER_FILE, _raise_exceptions_for_missing_entries=False)
    return Restorer.load(Path(found).parent) if found else None


def load_classifier(
    name: PathLike,
    *,
    device: str | None = None,
    max_length: int | None = None,
    trust_remote_code: bool = False,
) -> Classifier:
    """Loads a trained model from a folder or the Hub, with its restorer if it was saved with one.

    Args:
        name: The folder or Hub id.
        device: Such as "cpu" or "cuda:1". The default is a GPU if there is one.
        max_length: Truncate texts to this many tokens. The default is the model's limit.
        trust_remote_code: Run code that comes with the model.
    """
    name = os.fspath(name)
    with _loading(name):
        model, loaded = _load_model(name, trust_remote_code)
        restorer = _find_restorer(name)
    if loaded["missing_keys"]:
        raise CamoError(f"{name} is not a trained classifier: it has no weights for {min(loaded['missing_keys'])}.")
    tokenizer = load_tokenizer(name, trust_remote_code=trust_remote_code)
    try:
        model.to(device or best_device())
    except (RuntimeError, AssertionError) as error:
        raise CamoError(f"The model can't be put on the device {device or best_device()}: {error}") from None
    saved = getattr(model.config, SETTINGS_KEY, {})
    settings = {setting: saved[setting] for setting in SAVED_SETTINGS if setting in saved}
    if max_length is not None:
        settings["max_length"] = max_length
    return Classifier(model, tokenizer, restorer, **settings)
