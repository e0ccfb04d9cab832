"""Makes an export, and accepts it only if it scores varied texts as torch does."""

import io
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer

from camo_datasets.errors import CamoError
from camo_datasets.models.classifier import Classifier
from camo_datasets.models.head import Head
from camo_datasets.models.last_layer import first_token_only
from camo_datasets.models.loading import load_classifier
from camo_datasets.models.onnx.export import (
    EXACT_GRAPH,
    OVERFLOW_PROBE,
    PROBE_WIDTH,
    ROUGH_GRAPH,
    TOKENIZER_FILE,
    Manifest,
    fingerprint,
)
from camo_datasets.models.onnx.quantizing import expose_inputs, quantize, summing_graph
from camo_datasets.models.onnx.runtime import ExportedClassifier, Graph, rough_graph
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.trial_texts import TRIAL_TEXTS, awkward_texts, varied_texts

_OPSET = 20
_TOLERANCE = 1e-3  # The 32-bit graph's logits may be this far off. The order of the sums moves MiniLM's by 0.000002.
_SAFETY_FACTOR = 3  # The error that is allowed for in 8 bits is this many times the largest that was seen.
_MOST_ROUGH_ERROR = 2.5  # Beyond this error in log-odds, so many texts are scored twice that 8 bits save little.
_TEXTS_A_PEAK_TRIAL = 16  # Few texts shape the 8-bit graph, so its error is measured mostly on others.
_LONGEST_TRIAL = 1_024  # Some models read so many tokens that one full text would take minutes.
_TALKATIVE_LOGGERS = ("torch.onnx", "torch.export", "torch._export", "torch.fx", "onnxscript", "onnx_ir")


class _OneText(torch.nn.Module):
    """The model for a single text, which has no padding and so needs no mask."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids).logits


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter prints notes for its own developers, and on a failure the whole graph."""
    with ExitStack() as stack, warnings.catch_warnings(action="ignore"):
        stack.enter_context(redirect_stdout(io.StringIO()))
        stack.enter_context(redirect_stderr(io.StringIO()))
        for logger in map(logging.getLogger, _TALKATIVE_LOGGERS):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        yield


def _write_tokenizer(classifier: Classifier, file: Path) -> None:
    backend = getattr(classifier.tokenizer, "backend_tokenizer", None)
    if not isinstance(backend, Tokenizer):
        raise CamoError(f"Its {type(classifier.tokenizer).__name__} can't run without transformers.")
    tokenizer = Tokenizer.from_str(backend.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(classifier.encoder.max_length, direction=classifier.tokenizer.truncation_side)
    file.write_text(tokenizer.to_str(), "utf-8")


def _write_exact_graph(classifier: Classifier, file: Path) -> None:
    model = classifier.model
    example = torch.tensor(classifier.encoder.encode(TRIAL_TEXTS[:1]))
    any_length = {"input_ids": {1: torch.export.Dim.DYNAMIC}}
    with _quietly(), first_token_only(model):
        model.set_attn_implementation("eager")
        program = torch.onnx.export(_OneText(model).eval(), (example,), dynamic_shapes=any_length, opset_version=_OPSET)
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # They hold stack traces, with this machine's paths.
        program.save(file)


def _input_peaks(folder: Path, rows: Sequence[list[int]]) -> dict[str, NDArray[np.float32]]:
    """Returns the largest size in each channel of each wide layer's inputs."""
    model = onnx.load(folder / EXACT_GRAPH, load_external_data=False)
    if not (names := expose_inputs(model)):
        return {}
    draft = folder / "draft.onnx"  # The weights of a model of over 2 GB are in another file, which must be beside it.
    onnx.save(model, draft)
    graph = Graph(draft)
    draft.unlink()
    peaks: dict[str, NDArray[np.float32]] = {}
    for row in rows:
        for name, values in zip(names, graph.values(row, names), strict=True):
            own = np.abs(values).reshape(-1, values.shape[-1]).max(axis=0)
            peaks[name] = np.maximum(peaks.get(name, own), own)
    return peaks


def _write_rough_graph(folder: Path, exact: Graph, head: Head, rows: Sequence[list[int]]) -> float | None:
    """Returns the error to allow for, or None if 8 bits wouldn't pay."""
    if head.activation == "none":  # Its scores aren't probabilities, so an error in log-odds says nothing about them.
        return None
    if not (peaks := _input_peaks(folder, rows[::_TEXTS_A_PEAK_TRIAL])):
        return None
    model = onnx.load(folder / EXACT_GRAPH)
    quantize(model, peaks)
    if sum(len(one.raw_data) for one in model.graph.initializer) > onnx.checker.MAXIMUM_PROTOBUF:
        return None
    onnx.save(model, folder / ROUGH_GRAPH)
    onnx.save(summing_graph(PROBE_WIDTH, model), folder / OVERFLOW_PROBE)
    errors = head.log_odds_errors(rough_graph(folder).logits(rows), exact.logits(rows))
    allowed = _SAFETY_FACTOR * float(errors.max())
    if allowed <= _MOST_ROUGH_ERROR:
        return allowed
    (folder / ROUGH_GRAPH).unlink()
    (folder / OVERFLOW_PROBE).unlink()
    return None


def _export(classifier: Classifier, manifest: Manifest, folder: Path) -> None:
    encoder = classifier.encoder
    awkward = awkward_texts(classifier.tokenizer.all_special_tokens, min(encoder.max_length, _LONGEST_TRIAL))
    texts = [*awkward, *varied_texts()]
    truth = classifier.logits(encoder.encode(awkward))  # This must come before the exporter changes the model.
    _write_tokenizer(classifier, folder / TOKENIZER_FILE)
    _write_exact_graph(classifier, folder / EXACT_GRAPH)
    exported = ExportedClassifier(folder, manifest)
    rows, _ = exported.encode(texts)
    if rows != encoder.encode(texts):
        raise CamoError("Its tokenizer splits texts differently without transformers.")
    logits = exported.exact.logits(rows[: len(awkward)])
    if not np.allclose(logits, truth, rtol=0, atol=_TOLERANCE):
        raise CamoError(f"Its logits in ONNX Runtime differ from torch's by {np.abs(logits - truth).max():.2g}.")
    rough_error = _write_rough_graph(folder, exported.exact, manifest.head, rows)
    replace(manifest, rough_error=rough_error).write(folder)


def export_model(model: Path, options: ModelOptions, folder: Path) -> None:
    """Writes an export, or raises `CamoError` with the reason why the model can't have one.

    Args:
        model: The folder of a transformers classifier. It is loaded anew, so that the export matches those files.
        options: How it is loaded and read.
        folder: An empty folder.
    """
    made_from = fingerprint(model, options)
    classifier = load_classifier(model, device="cpu", trust_remote_code=options.trust_remote_code)
    classifier = classifier.with_options(options)
    try:
        _export(classifier, Manifest(made_from, classifier.head, classifier.encoder.special_tokens), folder)
    except (CamoError, OSError):
        raise
    except Exception as error:  # The exporter runs the model's own code, which may raise anything.
        cause = error.__cause__ or error
        first_line = str(cause).strip().partition("\n")[0][:200]
        raise CamoError(f"The exporter failed on it with {type(cause).__name__}: {first_line.rstrip('.')}.") from error
