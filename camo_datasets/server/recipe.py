"""What the server was told to serve: how a worker loads it, and which files it comes from."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from camo_datasets.errors import CamoError
from camo_datasets.guard import Guard
from camo_datasets.guard.calibration import Calibration
from camo_datasets.guard.folder import GUARD_FILE, SavedGuard
from camo_datasets.guard.functions import saved_functions
from camo_datasets.guard.members import Member, load_member
from camo_datasets.models.import_paths import resolve_model
from camo_datasets.models.kinds.service import DEFAULT_RATE, is_url
from camo_datasets.models.terms import Terms

# It has several kinds of disguise, so that each of the word lists is loaded before the first request.
_WARM_UP = "A f1rst txet, so that e v e r y th*ng is lo.ad.ed and thelabels are chekked, café."


@dataclass(frozen=True)
class Recipe:
    """The arguments of `camo serve` that make its guard.

    Attributes:
        source: A saved guard's folder, or a model. A path is absolute.
        is_saved: Whether it is a saved guard. It stays one even while its guard.json is missing.
        positive: The model's labels that mean harm.
        lang: The languages of the texts.
        functions: The `module:name` of each function in a saved guard, if the user has typed them.
        options: The model's options.
        workers: How many processes load it.
        traffic: Texts to calibrate it on.
        calibration: What another worker has learnt from those texts.
    """

    source: str
    is_saved: bool
    positive: Sequence[str]
    lang: Sequence[str]
    functions: Sequence[str]
    options: Mapping[str, Any]
    workers: int
    traffic: Sequence[str] = ()
    calibration: Calibration | None = None

    def load(self) -> Guard:
        """Loads the guard, ready for its first request."""
        guard = self._open()
        guard.models = list(map(self._with_share_of_rate, guard.models))
        if self.calibration:
            guard.calibration = self.calibration
        elif self.traffic:
            guard.calibrate(self.traffic)
        guard(_WARM_UP)
        guard.restorer(_WARM_UP)
        return guard

    def _open(self) -> Guard:
        if self.is_saved:
            # `load` refuses labels and languages other than the saved ones.
            given = {"positive": list(self.positive), "lang": list(self.lang), **self.options}
            return Guard.load(self.source, saved_functions(self.source, self.functions), **given)
        if self.functions:
            raise CamoError(f"--model is only for a saved guard's functions, and {self.source} has no {GUARD_FILE}.")
        return Guard(resolve_model(self.source), self.positive, lang=self.lang, **self.options)

    def _with_share_of_rate(self, model: Member | Terms) -> Member | Terms:
        """A service's limit is on all the workers together."""
        if isinstance(model, Terms) or not is_url(model.source):
            return model
        rate = (model.options.rate or DEFAULT_RATE) / self.workers
        return load_member(model.source, model.positive, replace(model.options, rate=rate))

    def files(self) -> list[Path]:
        """Returns the files whose change calls for a reload. Any may be missing."""
        source = Path(self.source)
        if not self.is_saved:
            return [source] if source.is_absolute() and not source.is_dir() else []
        files = [source / GUARD_FILE]
        with suppress(CamoError, OSError):
            for model in SavedGuard.read(source).models:
                path = model.path_in(source)
                if model.kind.startswith("blocklist"):
                    files.append(path)
                elif model.kind == "files" and path != source:  # The guard's own folder may hold the server's log.
                    files += sorted(path.rglob("*"))
                if model.export:
                    files += sorted((source / Path(model.export).name).glob("*"))
        return files
