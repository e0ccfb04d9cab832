"""The models in a guard: how each is loaded, and what is needed to load it again."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from camo_datasets.errors import CamoError, MissingPackageError, flag
from camo_datasets.labels import HARMLESS_OR_HARMFUL, label_name
from camo_datasets.models.adapter import ModelAdapter, Scores, adapt_model
from camo_datasets.models.blocklist_file import read_blocklist
from camo_datasets.models.harm_matching import HarmMatcher
from camo_datasets.models.kinds.blocklist import Blocklist
from camo_datasets.models.kinds.service import is_url
from camo_datasets.models.matching import LabelRules
from camo_datasets.models.onnx.export import EXPORT_AGAIN, Export
from camo_datasets.models.options import SERVICE_OPTIONS, TRANSFORMER_OPTIONS, ModelOptions
from camo_datasets.models.terms import Terms

logger = logging.getLogger(__name__)

# The options that decide a model's scores. The others, such as its device, are chosen again where it is loaded.
SCORING_OPTIONS = ("label_map", "threshold", "multi_label", "max_length", "service_model")

_ANY_TEXT = "Good morning."
_LOGITS_A_GAP = 2  # Near even odds, a gap between two classes' probabilities is about half their log-odds.


@dataclass(frozen=True)
class Member:
    """A model that scores texts. A blocklist needs none of this, and is held as its `Terms`.

    Attributes:
        source: What the user gave: a name, a path, a URL or an object.
        positive: Its labels that mean harm.
        options: How it was loaded, and how its answers are read.
        adapter: The loaded model.
        scorer: Stands in for `adapter.score`, as an audit's cache does.
        export: Its export to ONNX, if it was loaded with one.
    """

    source: Any
    positive: Sequence[str]
    options: ModelOptions
    adapter: ModelAdapter
    scorer: Callable[[list[str]], Scores] | None = None
    export: Export | None = None

    @property
    def is_quick(self) -> bool:
        """Whether its quick scores may decide. torch's depend on earlier texts, so only an audit uses them."""
        return self.scorer is not None or self.adapter.quick_model is None

    @property
    def rounding(self) -> float:
        """How far the log-odds of a quick score may be from the exact ones."""
        if self.adapter.rough_model:
            return self.adapter.rough_model.error
        return _LOGITS_A_GAP * self.adapter.rounding.close_call if self.adapter.quick_model else 0.0

    def score(self, texts: list[str], *, quick: bool) -> Scores:
        """With `quick`, the scores may be off by `rounding`."""
        adapter = self.adapter
        if quick and adapter.rough_model:
            return replace(adapter, model=adapter.rough_model.outputs).score(texts)
        if not quick and adapter.quick_model:
            return replace(adapter, quick_model=None).score(texts)
        return (self.scorer or adapter.score)(texts)

    @property
    def scoring(self) -> dict[str, Any]:
        """The settings that are saved with it."""
        return {"positive": list(self.positive)} | {name: getattr(self.options, name) for name in SCORING_OPTIONS}

    def __reduce__(self) -> tuple[Any, ...]:
        """A loaded model holds closures and connections, so a copy loads it again."""
        options = replace(self.options, saved=None)
        if self.export:
            return load_exported_member, (self.source, self.positive, options, self.export.folder)
        return load_member, (self.source, self.positive, options)


def _matcher(positive: Sequence[str], options: ModelOptions) -> HarmMatcher:
    label_map: Any = options.label_map
    return HarmMatcher(HARMLESS_OR_HARMFUL, LabelRules(positive, label_map, options.threshold))


def load_member(source: Any, positive: Sequence[str], options: ModelOptions) -> Member:
    adapter = adapt_model(source, _matcher(positive, options), options)
    if isinstance(source, str | os.PathLike) and not is_url(source) and Path(source).expanduser().exists():
        source = Path(source).expanduser().resolve()
    return Member(source, positive, options, adapter)


def load_exported_member(model: Path, positive: Sequence[str], options: ModelOptions, folder: Path) -> Member:
    """Runs the export in `folder`. torch runs the model on a GPU, or if the export can't be used."""
    options.refuse_all_but(TRANSFORMER_OPTIONS, "a transformers model")
    try:
        export = Export.open(folder.resolve(), model.resolve(), options)
        adapter = _adapt_export(export, _matcher(positive, options)) if options.device in (None, "cpu") else None
    except MissingPackageError:
        raise
    except CamoError as error:
        problem = f"The export of the model {model} can't be used. {error} {EXPORT_AGAIN}."
        member = load_unexported_member(model, positive, options, problem)
        logger.warning("%s Until then it runs in torch.", problem)
        return member
    adapter = adapter or load_member(model, positive, options).adapter
    return Member(export.model, positive, options, replace(adapter, save=export.copy_model), export=export)


def _adapt_export(export: Export, matcher: HarmMatcher) -> ModelAdapter:
    try:
        from camo_datasets.models.onnx.runtime import adapt_export
    except ModuleNotFoundError as error:
        raise MissingPackageError(f"This needs {error.name}. Install camo-datasets with its [serve] extra.") from None
    return adapt_export(export, matcher)


def load_unexported_member(model: Path, positive: Sequence[str], options: ModelOptions, problem: str) -> Member:
    """Loads it with torch. Where there is none, the error gives the `problem` that makes torch necessary."""
    try:
        return load_member(model, positive, options)
    except MissingPackageError as error:
        raise MissingPackageError(f"{problem} Without an export: {error}") from None


def own_options(source: Any, options: ModelOptions) -> ModelOptions:
    """Of several models, each takes only the options that apply to its kind."""
    is_named = isinstance(source, str | os.PathLike)
    own = SERVICE_OPTIONS if is_url(source) else TRANSFORMER_OPTIONS if is_named else ()
    others = {
        name: getattr(ModelOptions(), name) for name in (*SERVICE_OPTIONS, *TRANSFORMER_OPTIONS) if name not in own
    }
    return replace(options, **others)


def _with_own_labels(member: Member) -> Member:
    """Of several models, each takes only those of the harmful labels that it has."""
    outputs = member.adapter.model([_ANY_TEXT])
    if outputs.kind == "labels":  # It shows its labels only one at a time.
        return member
    names = set(map(label_name, outputs.names))
    positive = [name for name in member.positive if label_name(name) in names]
    return replace(
        member, positive=positive, adapter=replace(member.adapter, matcher=_matcher(positive, member.options))
    )


def load_models(models: Sequence[Any], positive: Sequence[str], options: Mapping[str, Any]) -> list[Member | Terms]:
    """Loads each model that isn't loaded yet.

    Args:
        models: Anything that `audit` takes.
        positive: The labels that mean harm, in any of them.
        options: The fields of `ModelOptions`.
    """
    settings = ModelOptions(**options)
    is_blocklist = Blocklist().accepts
    if not models:
        raise CamoError("A guard needs a model.")
    scorers = [model for model in models if not is_blocklist(model)]
    if not scorers:
        settings.refuse_all_but((), "a blocklist")
        if stray := set(map(label_name, positive)) - {"harmful", "1"}:
            raise CamoError(f"A blocklist has no label {stray.pop()!r}. Leave {flag('positive')} out.")

    def load(model: Any) -> Member | Terms:
        if isinstance(model, Member | Terms):
            return model
        if is_blocklist(model):
            return read_blocklist(model)
        if len(scorers) == 1:
            return load_member(model, positive, settings)
        return _with_own_labels(load_member(model, positive, own_options(model, settings)))

    loaded = [load(model) for model in models]
    taken = {name for one in loaded if isinstance(one, Member) for name in one.positive}
    if scorers and (unused := [name for name in positive if name not in taken]):
        raise CamoError(f"None of the models has the label {unused[0]!r}, which {flag('positive')} names.")
    return loaded
