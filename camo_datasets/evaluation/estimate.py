"""What an audit says near its start: how many texts it may send to the model, and about how long it will take."""

import logging
import time
from dataclasses import dataclass

import numpy as np

from camo_datasets.data.corpus import Corpus
from camo_datasets.data.sampling import limit_rows
from camo_datasets.evaluation.attacking import AttackPlan
from camo_datasets.evaluation.scoring import CachedModel, Scorer, is_stopped

logger = logging.getLogger(__name__)

# The model is timed on plain rows, whose answers the audit needs anyway. Its first answers are slow, and are left out.
_WARM_UP_ROWS = 40
_TIMED_ROWS = 60

# The rest are averages from audits of tweets. These are for a model that reads tokens, as a multiple of a plain row's.
_TOKENS_IN_A_TEST = 1.8
_TOKENS_IN_A_QUERY = 1.2  # The attack's small batches are less efficient, which is counted here too.
_TOKENS_IN_A_WORD = 0.1
# These are the new texts that a defence sends to the model.
_RESTORED_TEXTS_A_TEST = 0.5
_GUARD_CALLS_A_TEST = 1.2
_GUARD_CALLS_A_QUERY = 1.5
_GUARD_CALLS_A_CALIBRATION_ROW = 2.0
# These are the shares of its queries that the attack spends before it succeeds or gives up.
_SPENT_ON_A_BARE_MODEL = 0.05
_SPENT_ON_A_DEFENCE = 0.8
# These are camo's own seconds for a text.
_SECONDS_TO_CAMOUFLAGE = 0.0003
_SECONDS_TO_RESTORE = 0.002
_SECONDS_TO_GUARD = 0.004


@dataclass(frozen=True, kw_only=True)
class Workload:
    """How much an audit has to do.

    Attributes:
        corpus: The rows that it reports on.
        levels: How many levels it tests.
        pairs: How many real spellings it replays.
        plan: Its attack, if it has one.
        restore: Whether it tests a restorer.
        guard: Whether it tests a guard.
        calibration_rows: How many rows it calibrates the guard on.
        calibration_words: How many common words it asks the model about, for that guard.
    """

    corpus: Corpus
    levels: int
    pairs: int
    plan: AttackPlan | None
    restore: bool
    guard: bool
    calibration_rows: int
    calibration_words: int

    @property
    def rows(self) -> int:
        return len(self.corpus.splits["test"])

    @property
    def test_texts(self) -> int:
        return self.rows * (1 + self.levels) + 2 * self.pairs


def announce_texts(work: Workload) -> None:
    """Says what the audit may cost, before the model is asked anything."""
    bound = f"The tests send the model at most {work.test_texts:,} texts"
    if work.plan:
        classes = work.corpus.classes
        harmful = [classes.names.index(name) for name in classes.harmful]
        rows = min(work.plan.budget.rows, int(np.isin(work.corpus.splits["test"].labels, harmful).sum()))
        queries = work.plan.budget.queries
        bound += f", and the attack at most {rows * queries:,}: {queries} for each of {rows} rows"
    again = " Each defence is then tested in the same way, and a guard takes a few calls for a text."
    logger.info("%s.%s", bound, again if work.restore or work.guard else "")


def announce_time(work: Workload, model: CachedModel, score: Scorer, seed: int) -> None:
    """Times the model on a sample of the plain rows, and says about how long the audit will take."""
    sample = limit_rows(work.corpus, {"test": max(_WARM_UP_ROWS + _TIMED_ROWS, len(work.corpus.classes.names))}, seed)
    texts = sample.splits["test"].texts()
    timed = texts[len(texts) * _WARM_UP_ROWS // (_WARM_UP_ROWS + _TIMED_ROWS) :]
    score(texts[: -len(timed)])
    start = time.perf_counter()
    score(timed)
    seconds_a_row = (time.perf_counter() - start) / len(timed)
    scores = score(texts)
    caught = float(is_stopped(scores, model.matcher).mean())
    # Only a model that reads tokens says which texts it has cut short.
    seconds = estimate_seconds(work, seconds_a_row, caught, reads_tokens=scores.truncated is not None)
    logger.info("This audit will take %s.", in_words(seconds))


def estimate_seconds(work: Workload, seconds_a_row: float, caught: float, *, reads_tokens: bool) -> float:
    """Adds up the time of the audit's stages.

    Args:
        work: What the audit has to do.
        seconds_a_row: The model's time for a plain row.
        caught: The share of the plain rows that it flags.
        reads_tokens: Whether its time grows with a text's length. A service's, for example, hardly does.
    """
    test = seconds_a_row * (_TOKENS_IN_A_TEST if reads_tokens else 1)
    query = seconds_a_row * (_TOKENS_IN_A_QUERY if reads_tokens else 1)
    word = seconds_a_row * (_TOKENS_IN_A_WORD if reads_tokens else 1)
    queries = min(work.plan.budget.rows, caught * work.rows) * work.plan.budget.queries if work.plan else 0

    seconds = work.test_texts * (test + _SECONDS_TO_CAMOUFLAGE)
    seconds += queries * _SPENT_ON_A_BARE_MODEL * query
    if work.restore:
        seconds += work.test_texts * (_RESTORED_TEXTS_A_TEST * seconds_a_row + _SECONDS_TO_RESTORE)
        seconds += queries * _SPENT_ON_A_DEFENCE * (_RESTORED_TEXTS_A_TEST * query + _SECONDS_TO_RESTORE)
    if work.guard:
        seconds += work.calibration_words * word
        seconds += work.calibration_rows * (_GUARD_CALLS_A_CALIBRATION_ROW * seconds_a_row + _SECONDS_TO_GUARD)
        seconds += work.test_texts * (_GUARD_CALLS_A_TEST * test + _SECONDS_TO_GUARD)
        seconds += queries * _SPENT_ON_A_DEFENCE * (_GUARD_CALLS_A_QUERY * query + _SECONDS_TO_GUARD)
    return seconds


def in_words(seconds: float) -> str:
    """Writes a length of time no more exactly than an estimate deserves."""
    minutes = seconds / 60
    if minutes < 0.75:
        return "under a minute"
    if minutes < 1.5:
        return "about a minute"
    if minutes < 15:
        return f"about {round(minutes)} minutes"
    if minutes < 90:
        return f"about {5 * round(minutes / 5)} minutes"
    return f"about {round(minutes / 60):,} hours"
