"""A list of words, phrases and patterns, in a file or as `Terms`. It flags a text that has any of them."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from camo_datasets.errors import CamoError
from camo_datasets.models.adapter import ModelAdapter
from camo_datasets.models.blocklist_file import read_blocklist
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import ModelOptions
from camo_datasets.models.outputs import HARM, Outputs
from camo_datasets.models.terms import Terms

# A missing file with one of these suffixes is reported as missing, and is not looked for on the Hub.
_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl")


class Blocklist:
    name = "blocklist"
    priority = 2

    def accepts(self, model: Any) -> bool:
        if not isinstance(model, str | os.PathLike):
            return isinstance(model, Terms)
        path = Path(model).expanduser()
        return path.is_file() or (path.suffix in _SUFFIXES and not path.is_dir() and "://" not in str(model))

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        options.refuse_all_but((), "a blocklist")
        terms = model if isinstance(model, Terms) else read_blocklist(model)
        if not terms.lines:
            raise CamoError("The blocklist has no terms.")

        def predict(texts: list[str]) -> Outputs:
            return Outputs((HARM,), np.array([[text in terms] for text in texts], float), "independent")

        return ModelAdapter(predict, matcher)


KINDS = [Blocklist()]
