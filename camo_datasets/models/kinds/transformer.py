"""A transformers classifier: a Hub id, a folder, a pipeline, or what `load_classifier` returns."""

import os
import sys
from dataclasses import replace
from functools import partial
from typing import Any

from camo_datasets.errors import CamoError, flag, needs_full_install
from camo_datasets.models.adapter import USUAL_ERRORS, ModelAdapter, Rounding
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.models.options import TRANSFORMER_OPTIONS, ModelOptions

_LOADED_TYPES = {
    "camo_datasets.models.classifier": "Classifier",
    "transformers.pipelines.base": "Pipeline",
    "transformers.modeling_utils": "PreTrainedModel",
}


class Transformer:
    name = "transformer"
    priority = 1

    def accepts(self, model: Any) -> bool:
        # A model can be an instance only of a class that is already imported, and importing these takes seconds.
        loaded = [getattr(sys.modules[module], name) for module, name in _LOADED_TYPES.items() if module in sys.modules]
        return isinstance(model, (str, os.PathLike, *loaded))

    def adapt(self, model: Any, matcher: LabelMatcher, options: ModelOptions) -> ModelAdapter:
        options.refuse_all_but(TRANSFORMER_OPTIONS, "a transformers model")
        with needs_full_install():
            from camo_datasets.models.classifier import Classifier
            from camo_datasets.models.loading import load_classifier

        if isinstance(model, str | os.PathLike):
            model = load_classifier(model, device=options.device, trust_remote_code=options.trust_remote_code)
        elif options.device:
            raise CamoError(f"The model is loaded already, so {flag('device')} doesn't apply. Move it there yourself.")
        classifier = model if isinstance(model, Classifier) else Classifier.from_pipeline(model)
        classifier = classifier.with_options(options)
        adapter = ModelAdapter(classifier.outputs, matcher, classifier.restorer, save=classifier.save)
        if not classifier.quick_bits:
            return adapter
        quick_model = partial(classifier.outputs, fast=True)
        return replace(adapter, quick_model=quick_model, rounding=Rounding(USUAL_ERRORS[classifier.quick_bits]))


KINDS = [Transformer()]
