"""The guard's public face: its decisions, its calibration, and saving it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from camo_datasets.checks import as_list, check_option, check_text, check_texts
from camo_datasets.engine.languages import get_language
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError, flag
from camo_datasets.files import PathLike
from camo_datasets.guard.calibration import (
    DEFAULT_HOLD,
    DEFAULT_WORDS,
    Calibration,
    calibrate,
    cost_of_calibrating,
    describe_lookalikes,
)
from camo_datasets.guard.case import Case, Rules
from camo_datasets.guard.decision import Decision
from camo_datasets.guard.ensemble import Ensemble, Harm
from camo_datasets.guard.folder import SavedGuard, SavedModel, is_guard_folder, save_guard
from camo_datasets.guard.judge import Pause, decide
from camo_datasets.guard.members import SCORING_OPTIONS, Member, load_member, load_models, own_options
from camo_datasets.guard.patterns import default_shares
from camo_datasets.guard.readers import Readers
from camo_datasets.guard.risk import load_risk_model
from camo_datasets.guard.vocabulary import Vocabulary
from camo_datasets.labels import Label
from camo_datasets.models.options import INTERNAL_OPTIONS, ModelOptions
from camo_datasets.models.terms import Terms
from camo_datasets.restore import Restorer, restored
from camo_datasets.restore.restorer import restorer_in

logger = logging.getLogger(__name__)


class Guard:
    """Stands in front of your model, and answers "allow", "hold" or "block" for each text.

    Attributes:
        models: The loaded models, and each blocklist's `Terms`.
        restorers: One for each language.
        allow: The allowed words and phrases.
        thresholds: The labels' own thresholds.
        calibration: What `calibrate` has learnt, such as its `lookalikes`.

    An attribute may be replaced, and the next decision uses the new value.
    """

    models: Sequence[Member | Terms]
    restorers: Sequence[Restorer]
    allow: Sequence[str]
    thresholds: Mapping[str, float]
    calibration: Calibration

    @entry_point(ModelOptions, without=INTERNAL_OPTIONS)
    def __init__(
        self,
        model: Any,
        positive: Label | Sequence[Label] | None = None,
        *,
        lang: str | Sequence[str] | None = None,
        restorer: Restorer | None = None,
        allow: str | Iterable[str] = (),
        thresholds: Mapping[str, float] | None = None,
        **options: Any,
    ) -> None:
        """Loads the models.

        Args:
            model: Anything that `audit` takes, a list of such models, or the folder of a saved guard.
            positive: The models' labels that mean harm. A blocklist, or a model that gives one score, needs none.
            lang: The language of the texts, or several. The default is the restorer's, and otherwise English.
            restorer: One that you have taught, for the first language. The default is the model's own, or a new one.
            allow: Your own words and phrases, which are never read as anything else.
            thresholds: For some of the harmful labels, the score from which that label flags a text.
        """
        labels = list(map(str, as_list(positive)))
        languages = list(dict.fromkeys(as_list(lang)))
        phrases = check_texts(as_list(allow))
        given_thresholds = thresholds or {}
        own_thresholds = {str(label): check_option("thresholds", one, float) for label, one in given_thresholds.items()}
        if is_guard_folder(model):
            self._open(model, [], {"positive": labels, "lang": languages, "restorer": restorer, **options})
            self.allow = list(dict.fromkeys([*self.allow, *phrases]))
            self.thresholds = {**self.thresholds, **own_thresholds}
        else:
            models = list(model) if isinstance(model, list | tuple) else [model]
            if any(isinstance(one, Guard) or is_guard_folder(one) for one in models):
                raise CamoError("The model is a guard already.")
            self.models = load_models(models, labels, options)
            own = next((one.adapter.restorer for one in self.models if isinstance(one, Member)), None)
            first = restorer_in(languages[0] if languages else None, restorer or own)
            self.restorers = [first, *map(Restorer, languages[1:])]
            self.allow = phrases
            self.thresholds = own_thresholds
            self.calibration = Calibration()
        self.rules  # noqa: B018  # So that a mistake in the options shows now.

    def _open(self, folder: PathLike, functions: list[Any], given: dict[str, Any]) -> None:
        saved = SavedGuard.read(folder)
        fixed = {"lang": [[one.lang for one in saved.restorers]], "restorer": saved.restorers}
        fixed |= {name: [one.scoring.get(name) for one in saved.models] for name in ("positive", *SCORING_OPTIONS)}
        if changed := [name for name in fixed if given.get(name) and given[name] not in fixed[name]]:
            raise CamoError(f"The guard in {folder} was made with another {flag(changed[0])}. Leave that out.")
        options = {name: value for name, value in given.items() if name not in fixed}
        self.models = _load_saved(folder, saved.models, functions, options)
        self.restorers = saved.restorers
        self.allow = saved.allow
        self.thresholds = saved.thresholds
        self.calibration = saved.calibration

    def __setattr__(self, name: str, value: object) -> None:
        vars(self).pop("rules", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "rules"}

    @property
    def restorer(self) -> Restorer:
        """The first language's restorer."""
        return self.restorers[0]

    @restorer.setter
    def restorer(self, restorer: Restorer) -> None:
        self.restorers = [restorer, *self.restorers[1:]]

    @property
    def threshold(self) -> float:
        """The score from which the first model flags a text."""
        return next((one.adapter.matcher.cut for one in self.models if isinstance(one, Member)), 0.5)

    @cached_property
    def rules(self) -> Rules:
        """Everything that a decision depends on, made ready for use."""
        return self._rules_with(self.calibration)

    def _rules_with(self, calibration: Calibration) -> Rules:
        allowed = Terms.literal(self.allow)
        models = Ensemble(self.models, self.thresholds, allowed)
        listed = [word for blocklist in models.blocklists for word in blocklist.words]
        # A blocklist's words become the restorers' own terms.
        words = [word for word in listed if word.replace(" ", "").replace("'", "").replace("-", "").isalpha()]
        restorers = [replace(one, prefer=list(dict.fromkeys([*one.prefer, *words]))) for one in self.restorers]
        vocabulary = Vocabulary(restorers, calibration.community, calibration.patterns or default_shares())
        insults = [word for one in restorers for word in get_language(one.lang).insults] if models.members else []
        preferred = [term.lower() for one in self.restorers for term in one.prefer]
        terms = dict(calibration.terms) | dict.fromkeys([*insults, *preferred, *listed], 1.0)
        threshold = load_risk_model().threshold if calibration.threshold is None else calibration.threshold
        quick = all(member.is_quick for member in models.members)
        return Rules(models, vocabulary, Readers(terms, vocabulary), allowed, threshold, quick)

    def __call__(self, text: str, previous: Iterable[str] | None = None) -> Decision:
        """The decision for one text. If a model fails or won't answer, this raises `CamoError`.

        Args:
            text: The text.
            previous: The sender's recently stopped messages. The text is held if it is one of those, respelt.
        """
        return self.batch([check_text(text)], None if previous is None else [previous])[0]

    def batch(
        self, texts: Iterable[str], previous: Iterable[Iterable[str]] | None = None, *, pause: Pause | None = None
    ) -> list[Decision]:
        """A decision for each text. If a model fails or won't answer, this raises `CamoError`.

        Args:
            texts: The texts.
            previous: For each text, a list of its sender's recently stopped messages.
            pause: Called between short stretches of the work. It may wait, or raise an error to end the work.
        """
        texts = check_texts(texts)
        stopped = [] if previous is None else [check_texts(own) for own in previous]
        if previous is not None and len(stopped) != len(texts):
            raise CamoError(f"`previous` must have a list of messages for each of the {len(texts)} texts.")
        decisions = decide(self.rules, texts, stopped, pause)
        if refused := [row for row, one in enumerate(decisions) if one is None]:
            raise CamoError(f"The model gave no answer for {len(refused):,} of the texts, such as row {refused[0]}.")
        return [one for one in decisions if one]

    def bare(self, texts: Sequence[str]) -> list[Harm]:
        """What the models say with no guard. A model that was saved with a restorer still has that."""
        own = next((member.adapter.restorer for member in self.rules.models.members), None)
        return self.rules.models.score(restored(texts, own), quick=self.rules.quick) if texts else []

    def evasions(self, texts: Sequence[str]) -> dict[int, Decision | None]:
        """By their places, the texts that the models pass and the guard stops, with None where a model won't answer.

        A text in which no reader finds anything costs no call.
        """
        doubtful = [row for row, text in enumerate(texts) if Case(self.rules, text).may_hide_something()]
        harms = self.bare([texts[row] for row in doubtful])
        passed = [row for row, harm in zip(doubtful, harms, strict=True) if not harm.flagged]
        decisions = zip(passed, decide(self.rules, [texts[row] for row in passed]), strict=True)
        return {row: one for row, one in decisions if one is None or one.flagged}

    def calibrate(
        self, traffic: Iterable[str], hold: float = DEFAULT_HOLD, *, words: int = DEFAULT_WORDS, quiet: bool = False
    ) -> Self:
        """Learns the model's terms and the community's words, and sets how readily to hold. Blocks never change.

        Args:
            traffic: Your own texts as they come, with no labels. Use a thousand or more.
            hold: The most of that traffic that may be held, as a share.
            words: How many common words to ask the model about, at one call each, to find those that it cares about.
            quiet: Don't log how many calls it will make, or the frequent words that resemble a term.

        Returns:
            This guard.
        """
        if not (texts := check_texts(traffic)):
            raise CamoError("Calibrating needs some texts.")
        if not 0 <= check_option("hold", hold, float) <= 1:
            raise CamoError(f"{flag('hold')} is a share from 0 to 1, such as {DEFAULT_HOLD}, and not {hold}.")
        words = max(0, check_option("words", words, int))
        log = logger.debug if check_option("quiet", quiet, bool) else logger.warning
        for line in cost_of_calibrating(self.rules, len(texts), words):
            log(line)
        self.calibration = calibrate(self._rules_with, texts, float(hold), words)
        for line in describe_lookalikes(self.calibration.lookalikes):
            log(line)
        return self

    def save(self, folder: PathLike, export: bool = False) -> None:
        """Writes guard.json and the models' files in the folder, or nothing. It writes over no other file.

        Args:
            folder: Where to write.
            export: Also export each transformers classifier to ONNX, so that the saved guard is faster and needs no
                torch. If one won't export, that is logged as a warning. An export that the guard has is always kept.
        """
        settings = SavedGuard([], self.restorers, self.allow, self.thresholds, self.calibration)
        save_guard(folder, self.models, settings, export=check_option("export", export, bool))

    @classmethod
    def load(cls, folder: PathLike, model: Any = None, **options: Any) -> Self:
        """A guard as it was saved.

        Args:
            folder: What `save` wrote.
            model: A function or an estimator isn't saved, so give it again, or a list if there were several.
            options: Those that don't change the scores, such as `device`.
        """
        guard = cls.__new__(cls)
        guard._open(
            folder, list(model) if isinstance(model, list | tuple) else [] if model is None else [model], dict(options)
        )
        return guard


def _load_saved(
    folder: PathLike, saved: Sequence[SavedModel], given: list[Any], options: Mapping[str, Any]
) -> list[Member | Terms]:
    """The given models stand in for the functions or, if there are as many of them, for all the saved models."""
    replaced = [place for place, one in enumerate(saved) if one.kind == "function" or len(given) == len(saved)]
    if not replaced and len(given) == 1:
        replaced = [place for place, one in enumerate(saved) if one.kind in ("service", "files")]
    if len(replaced) != len(given):
        raise CamoError(
            f"The guard in {folder} has {len(replaced)} functions or estimators, which aren't saved. "
            "Load it with Guard.load(folder, model=function)."
        )
    sources = dict(zip(replaced, given, strict=True))
    models: list[Member | Terms] = []
    for place, one in enumerate(saved):
        source = sources[place] if place in sources else one.source(folder)
        if one.kind.startswith("blocklist"):
            models += load_models([source], [], options if len(saved) == 1 else {})
        else:
            scoring = dict(one.scoring)
            positive = scoring.pop("positive")
            settings = ModelOptions(**options, **scoring)
            settings = settings if len(saved) == 1 else own_options(source, settings)
            if one.kind == "files" and place not in sources:
                models.append(one.load_files(folder, positive, settings))
            else:
                models.append(load_member(source, positive, settings))
    return models
