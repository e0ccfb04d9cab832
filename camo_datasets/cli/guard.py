"""`camo guard`."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from camo_datasets.checks import check_positive
from camo_datasets.cli.output import show, tell
from camo_datasets.cli.stopping import cleaning_up_on_sigterm
from camo_datasets.cli.traffic import DEFAULT_SAMPLE, NOT_FOR_TRAFFIC, read_traffic
from camo_datasets.data.options import DataOptions
from camo_datasets.data.reader.spellings import read_spellings
from camo_datasets.entry_points import entry_point, take_options
from camo_datasets.errors import CamoError, unknown
from camo_datasets.guard import Guard, is_guard_folder
from camo_datasets.guard.calibration import DEFAULT_HOLD, DEFAULT_WORDS, Calibration, cost_of_calibrating
from camo_datasets.guard.folder import SavedGuard, SavedModel
from camo_datasets.guard.functions import saved_functions
from camo_datasets.guard.judge import decide
from camo_datasets.guard.members import SCORING_OPTIONS, Member, load_exported_member, load_models, own_options
from camo_datasets.labels import label_name
from camo_datasets.models.import_paths import import_path, resolve_model
from camo_datasets.models.options import INTERNAL_OPTIONS, ModelOptions
from camo_datasets.models.terms import Terms
from camo_datasets.restore import Restorer
from camo_datasets.term_lists import read_terms

_PARTS = ("models", "thresholds", "allow", "spellings", "calibration")  # --reset takes these.
_MOST_SHOWN = 10


def _open(folder: str, functions: list[Any], options: Mapping[str, Any]) -> Guard:
    loading = {name: value for name, value in options.items() if name not in SCORING_OPTIONS}
    return Guard.load(folder, functions, **loading)


def _changed_models(
    kept: Sequence[Member | Terms], added: list[Any], positive: Sequence[str], options: Mapping[str, Any]
) -> list[Member | Terms]:
    """Loads the models again, with their saved labels and options wherever no others are given."""
    members = [model for model in kept if isinstance(model, Member)]
    saved_labels = [label for member in members for label in member.positive]
    # The labels that come with a new model are that model's, so the others keep theirs.
    replaces_labels = positive and not added
    labels = list(dict.fromkeys(positive if replaces_labels else [*saved_labels, *positive]))
    saved_options = {name: value for member in members for name, value in vars(member.options).items() if value}
    options = {**saved_options, **options}

    def source(model: Member | Terms) -> Any:
        if isinstance(model, Terms):
            return model
        if not model.export:
            return model.source
        # Loading it by its folder would need torch, and another export.
        names = set(map(label_name, model.export.manifest.head.labels))
        own_labels = [label for label in labels if label in model.positive or label_name(label) in names]
        settings = own_options(model.source, ModelOptions(**options))
        return load_exported_member(model.source, own_labels, settings, model.export.folder)

    return load_models([*map(source, kept), *added], labels, options)


def _reset(guard: Guard, parts: Sequence[str]) -> None:
    if "thresholds" in parts:
        guard.thresholds = {}
    if "allow" in parts:
        guard.allow = []
    if "spellings" in parts:
        guard.restorers = [replace(restorer, spellings=()) for restorer in guard.restorers]
    if "calibration" in parts:
        guard.calibration = Calibration()


def _thresholds(guard: Guard, given: Mapping[str, float]) -> dict[str, float]:
    """Returns the given ones, and the saved ones of the other labels that still mean harm."""
    harmful = {label_name(label) for model in guard.models if isinstance(model, Member) for label in model.positive}
    others = harmful - set(map(label_name, given))
    return {label: one for label, one in guard.thresholds.items() if label_name(label) in others} | dict(given)


def _calibrate(guard: Guard, traffic: list[str], hold: float | None, words: int) -> None:
    """Calibrates without logging the lookalike words, since `_outcome` lists them with their counts."""
    if hold is None:
        hold = DEFAULT_HOLD if guard.calibration.hold is None else guard.calibration.hold
    for line in cost_of_calibrating(guard.rules, len(traffic), words):
        tell(line)
    guard.calibrate(traffic, hold, words=words, quiet=True)


def _save(guard: Guard, out: str, typed_names: Mapping[int, str]) -> None:
    """An estimator or a lambda doesn't know its own `module:name`, so guard.json gets the one that the user typed."""
    guard.save(out, export=True)
    saved = SavedGuard.read(out)
    models = list(saved.models)
    for index, model in enumerate(guard.models):
        if isinstance(model, Member) and models[index].kind == "function":
            models[index] = replace(models[index], place=import_path(typed_names[id(model.source)]))
    if models != saved.models:
        replace(saved, models=models).write(Path(out).expanduser())


def _describe(model: SavedModel, out: str) -> str:
    """A classifier is copied into a folder whose name says nothing by itself."""
    if model.kind == "files" and model.place:
        return f"a classifier in {Path(out, model.place)}"
    return model.place or "a function"


def _contents(out: str) -> Iterator[str]:
    saved = SavedGuard.read(out)
    yield f"The guard in {out} has:"
    yield "  models       " + ", ".join(_describe(model, out) for model in saved.models)
    if labels := dict.fromkeys(label for model in saved.models for label in model.scoring.get("positive", ())):
        yield "  positive     " + ", ".join(labels)
    if saved.thresholds:
        yield "  thresholds   " + ", ".join(f"{label}={one}" for label, one in saved.thresholds.items())
    yield "  languages    " + ", ".join(restorer.lang for restorer in saved.restorers)
    yield f"  allowed      {len(saved.allow):,}"
    yield f"  spellings    {len(saved.restorers[0].spellings):,}"
    hold = saved.calibration.hold
    yield "  calibration  " + ("none" if hold is None else f"holds at most {100 * hold:g}% of its traffic")


def _outcome(guard: Guard, traffic: list[str]) -> Iterator[str]:
    decisions = [one for one in decide(guard.rules, traffic) if one]
    yield f"Of these {len(decisions):,} texts, it would:"
    for action in ("block", "hold"):
        stopped = [one for one in decisions if one.action == action]
        causes = Counter(one.reasons[0].cause for one in stopped if one.reasons)
        why = ", ".join(f"{cause} {count:,}" for cause, count in causes.most_common())
        yield f"  {action:<5} {len(stopped):>7,} {len(stopped) / max(1, len(decisions)):>7.2%}  {why}".rstrip()
    if refused := len(traffic) - len(decisions):
        yield f"The model gave no answer for {refused:,} more."
    if lookalikes := guard.calibration.lookalikes:
        yield "These frequent words resemble a term. Give the innocent ones to --allow, and the others to --spellings:"
    for one in lookalikes[:_MOST_SHOWN]:
        fate = "trusted" if one.is_trusted else "taken for a disguise"
        yield f"  {one.messages:>7,}  {one.word:<16} {one.term:<16} {fate}"
    if len(lookalikes) > _MOST_SHOWN:
        yield f"  guard.json lists {len(lookalikes) - _MOST_SHOWN:,} more."


@entry_point(ModelOptions, DataOptions, without=(*INTERNAL_OPTIONS, *NOT_FOR_TRAFFIC))
def guard(
    models: Sequence[str],
    *,
    out: str = "",
    positive: Sequence[str] = (),
    thresholds: Mapping[str, float] | None = None,
    lang: Sequence[str] = (),
    allow: str = "",
    spellings: str = "",
    calibrate: str = "",
    hold: float | None = None,
    sample: int = DEFAULT_SAMPLE,
    words: int = DEFAULT_WORDS,
    reset: Sequence[str] = (),
    model: Sequence[str] = (),
    **options: Any,
) -> None:
    """Makes a guard or changes a saved one, and says what it would stop.

    Args:
        models: Any that `camo audit` takes. Put a saved guard's folder first to change that guard, or to add to it.
        out: The folder to save it in. For a saved guard, the default is its own.
        positive: The models' labels that mean harm.
        thresholds: For some of those labels, the score from which that label flags a text.
        lang: The languages of the texts.
        allow: A file of your own words and phrases, one on each line, which are never read as anything else.
        spellings: A scan's folder, or a file with the columns word and spelling.
        calibrate: A file of your own traffic, with no labels. Use a thousand texts or more.
        hold: The most of that traffic to hold, as a share. The default is the saved guard's, or else 0.02.
        sample: Of more traffic than this, calibrate on a random sample.
        words: How many common words to ask a model about while calibrating, at one call each.
        reset: What to drop from a saved guard first: models, thresholds, allow, spellings or calibration.
        model: The module:name of each function in a saved guard, if it isn't under the current directory.
    """
    folder = models[0] if is_guard_folder(models[0]) else ""
    names = models[1:] if folder else models
    out = out or folder
    _check(folder, names, out, reset, model)
    check_positive(sample=sample)
    if hold is not None and not calibrate:
        raise CamoError("--hold is a share of your traffic, so it needs --calibrate FILE.")

    # The files come first, since a model may take a while to load.
    data_options, options = take_options(DataOptions, options)
    phrases = read_terms(allow) if allow else []
    pairs = read_spellings(spellings) if spellings else []
    traffic = read_traffic(calibrate, data_options, sample) if calibrate else []

    added = list(map(resolve_model, names))
    typed_names = {id(one): name for one, name in zip(added, names, strict=True)}
    if folder:
        functions = saved_functions(folder, model)
        places = [one.place or "" for one in SavedGuard.read(folder).models if one.kind == "function"]
        typed_names |= {id(one): name for one, name in zip(functions, model or places, strict=True)}
        made = _open(folder, functions, options)
        _reset(made, reset)
        if added or positive or options.keys() & SCORING_OPTIONS:
            made.models = _changed_models([] if "models" in reset else made.models, added, positive, options)
            if made.calibration.hold is not None and not calibrate:
                tell("The calibration is kept, though the models have changed. --calibrate FILE renews it.")
        taught = {restorer.lang: restorer for restorer in made.restorers}
        made.restorers = [taught.get(one) or Restorer(one) for one in dict.fromkeys(lang or taught)]
    else:
        made = Guard(added, positive, lang=lang, **options)
    made.thresholds = _thresholds(made, thresholds or {})
    made.allow = list(dict.fromkeys([*made.allow, *phrases]))
    if pairs:
        made.restorers = [restorer.learn_spellings(pairs) for restorer in made.restorers]
    made.bare(["Good morning."])  # A wrong label shows only once a model has answered.
    if traffic:
        _calibrate(made, traffic, hold, words)
    with cleaning_up_on_sigterm():
        _save(made, out, typed_names)
    show("\n".join(_contents(out)))
    if traffic:
        show("\n".join(_outcome(made, traffic)))


def _check(folder: str, names: Sequence[str], out: str, reset: Sequence[str], functions: Sequence[str]) -> None:
    if any(map(is_guard_folder, names)):
        raise CamoError("Give only one saved guard, and put it before the other models.")
    if not out:
        raise CamoError("Say where to save the guard, with --out FOLDER.")
    if Path(out).expanduser().is_file():
        raise CamoError(f"--out is a folder, and {out} is a file.")
    if not folder and (reset or functions):
        raise CamoError(f"{'--reset' if reset else '--model'} is only for changing a saved guard.")
    if stray := [part for part in reset if part not in _PARTS]:
        raise unknown("part to reset", stray[0], _PARTS)
    if "models" in reset and not names:
        raise CamoError("A guard needs a model. Name the new ones after the guard's folder.")
