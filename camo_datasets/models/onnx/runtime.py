"""Runs an export with ONNX Runtime and `tokenizers`.

Each text is run alone and on one thread. So there is no padding, and its scores are the same to the last bit in any
batch. Several texts are shared among the cores.
"""

import logging
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from camo_datasets.errors import CamoError
from camo_datasets.models.adapter import ModelAdapter, RoughModel
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.onnx.export import (
    EXACT_GRAPH,
    OVERFLOW_PROBE,
    PROBE_WIDTH,
    ROUGH_GRAPH,
    TOKENIZER_FILE,
    Export,
    Manifest,
)
from camo_datasets.models.outputs import Outputs
from camo_datasets.models.tokens import well_formed
from camo_datasets.models.trial_texts import TRIAL_TEXTS
from camo_datasets.restore import RESTORER_FILE, Restorer

logger = logging.getLogger(__name__)

_MOST_THREADS = 8  # A container may see far more cores than it is allowed to use.
_SLOWER_FUSIONS = ["SkipLayerNormFusion"]  # With it, MiniLM takes a quarter longer in 8 bits.
_ONLY_FATAL_ERRORS = 4  # The others are raised, and needn't be printed too.

# This covers the builds that ignore the environment variable, and a program that imported the runtime before camo.
onnxruntime.disable_telemetry_events()


def _threads() -> int:
    """As with torch, OMP_NUM_THREADS sets the number."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(asked)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)


class Graph:
    """One ONNX file, from a text's token ids to its logits. Several threads may call it at once."""

    def __init__(self, file: Path, *, unsigned_weights: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # It then works on the caller's thread, and has none of its own to spin.
        options.enable_mem_pattern = False  # It would keep a plan for every length of text.
        options.log_severity_level = _ONLY_FATAL_ERRORS
        options.add_session_config_entry("session.x64quantprecision", str(int(unsigned_weights)))
        self._session = onnxruntime.InferenceSession(
            file, options, providers=["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
        )
        self._width = self._session.get_outputs()[0].shape[-1]

    def logits(self, rows: Sequence[list[int]]) -> NDArray[np.float64]:
        threads = min(len(rows), _threads())
        if threads > 1:
            with ThreadPoolExecutor(threads) as pool:
                found = list(pool.map(self._run, rows))
        else:
            found = [self._run(row) for row in rows]
        return np.array(found, np.float64).reshape(len(rows), self._width)

    def _run(self, row: list[int]) -> NDArray[np.float32]:
        return self.values(row)[0]

    def values(self, row: list[int], names: Sequence[str] | None = None) -> list[NDArray[np.float32]]:
        """Returns the graph's outputs with these names, or all of them."""
        return self._session.run(names, {"input_ids": np.array([row], np.int64)})


def rough_graph(folder: Path) -> Graph:
    """Opens the 8-bit graph. On x86 CPUs that lack VNNI, its sums overflow unless it takes a slower way."""
    sums = Graph(folder / OVERFLOW_PROBE).logits([[1] * PROBE_WIDTH])
    return Graph(folder / ROUGH_GRAPH, unsigned_weights=not np.allclose(sums, PROBE_WIDTH, rtol=1e-3))


class ExportedClassifier:
    """The graphs and the tokenizer in an export's folder."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._manifest = manifest
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
            self.exact = Graph(folder / EXACT_GRAPH)
            self._rough = self.exact if manifest.rough_error is None else rough_graph(folder)
        except Exception as error:  # The errors of these two libraries have no narrower class in common.
            raise CamoError(f"A file in {folder} is missing or damaged ({str(error).strip()}).") from None
        self._tokenizer.encode_special_tokens = True  # So that "[SEP]" in a user's text is only text.

    def encode(self, texts: Sequence[str]) -> tuple[list[list[int]], NDArray[np.bool_]]:
        """Returns each text's token ids, and whether it was truncated."""
        rows = []
        truncated = []
        for text in texts:
            encoding = self._tokenizer.encode(well_formed(text))
            rows.append(self._manifest.special_tokens.repair(encoding.ids))
            truncated.append(bool(encoding.overflowing))
        return rows, np.array(truncated, bool)

    def outputs(self, texts: Sequence[str]) -> Outputs:
        rows, truncated = self.encode(texts)
        return self._manifest.head.outputs(self.exact.logits(rows), truncated)

    def rough_outputs(self, texts: Sequence[str]) -> Outputs:
        """Scores with the 8-bit graph, which gives log-odds that are within the manifest's `rough_error`."""
        head = self._manifest.head
        rows, truncated = self.encode(texts)
        logits = self._rough.logits(rows)
        doubtful = ~np.isfinite(logits).all(axis=1)
        if not head.multi_label and len(head.labels) > 2:
            # Among several classes the best one decides, so the score for harm jumps where two of them change places.
            second, best = np.sort(logits, axis=1)[:, -2:].T
            doubtful |= best - second < self._manifest.rough_error
        logits[doubtful] = self.exact.logits([rows[place] for place in np.flatnonzero(doubtful)])
        return head.outputs(logits, truncated)

    def rough_model(self) -> RoughModel | None:
        """Returns the 8-bit graph, if it keeps to its error on this machine. Another may have exported it."""
        if (error := self._manifest.rough_error) is None:
            return None
        rows, _ = self.encode(TRIAL_TEXTS)
        errors = self._manifest.head.log_odds_errors(self._rough.logits(rows), self.exact.logits(rows))
        if errors.max() <= error:
            return RoughModel(self.rough_outputs, error)
        logger.warning("The model is too inexact in 8 bits on this CPU, so it runs in 32, which is slower.")
        return None


def adapt_export(export: Export, matcher: LabelMatcher) -> ModelAdapter:
    classifier = ExportedClassifier(export.folder, export.manifest)
    restorer = Restorer.load(export.model) if (export.model / RESTORER_FILE).exists() else None
    return ModelAdapter(classifier.outputs, matcher, restorer, rough_model=classifier.rough_model())
