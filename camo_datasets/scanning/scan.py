"""Scans traffic: who is disguising words now, and how?"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

from joblib import cpu_count
from tqdm.auto import tqdm

from camo_datasets.checks import check_positive
from camo_datasets.data.language import other_language
from camo_datasets.data.options import LABEL_OPTIONS, DataOptions
from camo_datasets.data.reader.datafile import DataFile
from camo_datasets.data.reader.spellings import read_spellings
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError, flag
from camo_datasets.files import PathLike
from camo_datasets.guard import Guard, is_guard_folder
from camo_datasets.models.options import INTERNAL_OPTIONS, MODEL_OPTIONS, ModelOptions
from camo_datasets.restore import Restorer
from camo_datasets.restore.restorer import restorer_in
from camo_datasets.results.folder import RUNS, describe_data, locked
from camo_datasets.scanning.batches import Batch, examine_all, in_batches
from camo_datasets.scanning.changes import check_comparable, describe_reading, find_change
from camo_datasets.scanning.examining import DEFAULT_SUSPICION, PartialSummary, add_evasions
from camo_datasets.scanning.page import write_page
from camo_datasets.scanning.quotes import Quotes
from camo_datasets.scanning.rows import ROWS_FILE, RowWriter
from camo_datasets.scanning.scratch import scratch_database
from camo_datasets.scanning.senders import RETRIES_FILE, SenderLog
from camo_datasets.scanning.summary import Summary
from camo_datasets.scanning.tally import DEFAULT_MIN_MESSAGES, merge
from camo_datasets.scanning.traffic import Traffic
from camo_datasets.term_lists import read_terms

_FEW_BATCHES = 8  # For fewer than this, starting processes isn't worth it.
_DEFAULT_PROCESSES = 2  # Each takes about 400 MB.
_DRAFT_FOLDER = ".draft"


@entry_point(ModelOptions, DataOptions, without=(*INTERNAL_OPTIONS, *LABEL_OPTIONS))
def scan(
    data: Any,
    *,
    out: PathLike | None = None,
    model: Any = None,
    since: PathLike | Summary | None = None,
    time_column: str | None = None,
    day_first: bool | None = None,
    sender_column: str | None = None,
    min_suspicion: float = DEFAULT_SUSPICION,
    min_messages: int = DEFAULT_MIN_MESSAGES,
    lang: str | None = None,
    restorer: Restorer | None = None,
    prefer: PathLike | None = None,
    spellings: Any = None,
    num_proc: int | None = None,
    progress: bool = False,
    **options: Any,
) -> Summary:
    """Finds the disguised messages in unlabelled traffic, and writes them with their spellings and a page.

    Args:
        data: Files, a folder, a Hub id, a built-in corpus's name, a Dataset, a DataFrame, or texts.
        out: A new folder. The default is under runs/, named for the time.
        model: Also find the messages that this passes and its guard flags. It is a guard, or what `audit` takes.
        since: An earlier scan's folder, to find what is new or rising.
        time_column: The column of times, if its name isn't a usual one. The later half is compared with the earlier.
        day_first: Whether 01/02/2025 is the first of February, if no other time in the column shows that.
        sender_column: The column of senders, if its name isn't a usual one. With a model, those who evade are listed.
        min_suspicion: A message is suspicious from this up. The default marks about 1% of ordinary text.
        min_messages: List a word or a spelling from this many distinct messages up. A rarer one may be a password.
        lang: The language of the texts. The default is the restorer's, and otherwise English.
        restorer: One that you have taught your own words.
        prefer: A file with one of your own terms on each line.
        spellings: A file with the columns word and spelling, which the restorer then knows.
        num_proc: The processes that read the messages. The default is two for a large input.
        progress: Show a progress bar.

    Returns:
        The summary. Its `folder` says where everything was written.
    """
    check_positive(num_proc=num_proc, min_messages=min_messages)
    if not 0 < min_suspicion <= 1:
        raise CamoError(f"{flag('min_suspicion')} must be above 0 and at most 1, not {min_suspicion}.")
    for_model = {name: options.pop(name) for name in ("positive", *MODEL_OPTIONS) if name in options}
    if sender_column and model is None:
        raise CamoError(f"{flag('sender_column')} needs a {flag('model')}, which says what the senders got past.")
    traffic = Traffic(
        data,
        DataOptions(**options),
        time_column,
        day_first,
        sender_column=sender_column,
        needs_senders=model is not None,
    )
    earlier = since if since is None or isinstance(since, Summary) else Summary.load(since)
    folder = Path(out or RUNS / f"scan-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}").expanduser()
    _check_is_free(folder)
    was_language_given = bool(lang or restorer)
    restorer, guard = _restorer_and_guard(model, for_model, lang, restorer, prefer, spellings)
    name = data.path.stem if isinstance(data, DataFile) else describe_data(data)
    settings = {"data": name, "min_suspicion": min_suspicion, "min_messages": min_messages}
    settings |= describe_reading(restorer, model, for_model)
    if traffic.sender_column and traffic.has_times:
        settings["retries"] = True
    change = None
    if earlier:
        check_comparable(settings, earlier.settings)
        change = find_change(settings, earlier.settings)

    batches = in_batches(traffic)
    head = list(islice(batches, _FEW_BATCHES))
    if not head:
        raise CamoError("The data has no messages.")
    if not was_language_given and (found := other_language([one.text for one in head[0]], restorer.lang)):
        raise CamoError(
            f"The texts seem to be in {found!r}. Say which language they are in, as in {flag('lang', found)}."
        )
    is_small = len(head) < _FEW_BATCHES
    processes = num_proc or (1 if is_small else min(_DEFAULT_PROCESSES, cpu_count()))
    examined = examine_all(chain(head, batches), restorer, min_suspicion, processes)
    rows = RowWriter(traffic.columns, has_model=guard is not None)
    with closing(examined), _all_or_nothing(folder) as draft, scratch_database() as database:
        log = SenderLog(database)
        quotes = Quotes(database)
        parts = rows.write(_with_evasions(examined, guard, log, progress), draft / ROWS_FILE)
        retries = log.find_retries(guard if "retries" in settings else None, draft / RETRIES_FILE)
        with closing(parts), closing(retries):
            summary = merge(quotes.collect(chain(parts, retries)), earlier, min_messages=min_messages, change=change)
        summary.settings = settings
        summary.folder = folder
        summary.senders = log.worst_senders()
        summary.retried = log.spellings()
        summary.notes += traffic.notes(compares_times=not earlier)
        write_page(summary, rows, quotes, log, draft)
        summary.save(draft)
    return summary


@contextmanager
def _all_or_nothing(folder: Path) -> Iterator[Path]:
    """Yields a hidden folder to write in. Its files move up once all are whole, so a failed scan can be repeated."""
    with locked(folder):
        _check_is_free(folder)
        draft = folder / _DRAFT_FOLDER
        shutil.rmtree(draft, ignore_errors=True)  # A scan that was killed leaves one.
        draft.mkdir()
        try:
            yield draft
            for file in sorted(draft.iterdir()):
                file.replace(folder / file.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _check_is_free(folder: Path) -> None:
    """An earlier scan is never replaced: its messages may be gone, and its spellings looked over."""
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise CamoError(f"{folder} isn't empty. Choose another {flag('out')}.")


def _restorer_and_guard(
    model: Any, options: dict[str, Any], lang: str | None, restorer: Restorer | None, prefer: Any, spellings: Any
) -> tuple[Restorer, Guard | None]:
    if options and (model is None or isinstance(model, Guard)):
        raise CamoError(f"{flag(min(options))} needs a {flag('model')} that isn't a guard already.")
    guard: Guard | None
    if isinstance(model, Guard) or is_guard_folder(model):
        if restorer or prefer or spellings is not None:
            raise CamoError("A guard has its own restorer. To teach it more, make and calibrate a new guard.")
        guard = model if isinstance(model, Guard) else Guard.load(model, **options)
    else:
        guard = None if model is None else Guard(model, lang=lang, restorer=restorer, **options)
    restorer = restorer_in(lang, guard.restorer if guard else restorer)
    if prefer:
        restorer = replace(restorer, prefer=[*restorer.prefer, *read_terms(prefer)])
    if spellings is not None:
        restorer = restorer.learn_spellings(read_spellings(spellings))
    if guard and restorer != guard.restorer:
        guard.restorer = restorer
    return restorer, guard


def _with_evasions(
    examined: Iterable[tuple[Batch, PartialSummary]], guard: Guard | None, log: SenderLog, progress: bool
) -> Iterator[PartialSummary]:
    with tqdm(desc="Scanning", unit=" messages", leave=False, delay=2, disable=not progress) as bar:
        for batch, part in examined:
            if guard:
                add_evasions(part, batch, guard)
                log.add(batch, part)
            bar.update(len(batch))
            yield part
