"""Keeps the answers of a function or a service as they arrive, since each may have been paid for."""

import json
import logging
import math
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_digest

from camo_datasets.errors import CamoError, flag, unknown

logger = logging.getLogger(__name__)

Ask = Callable[[list[str]], list[Any]]  # It gives one answer for each text. None is a refusal.

POLICIES = ("check", "trust", "discard")
_FORMAT = 2
_SPOT_CHECKS = 4  # This many texts with different answers are asked again, and as many with any answer.
_SCORE_TOLERANCE = 0.01
_KEYS_A_QUERY = 500


def _encoded(answer: Any) -> Any:
    """Turns an answer into what JSON can hold. A mapping becomes pairs, since its keys may be numbers."""
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, Mapping):
        return {"pairs": _encoded(list(answer.items()))}
    if isinstance(answer, list | tuple):
        return [_encoded(item) for item in answer]
    return answer if answer is None or type(answer) in (str, bool, int, float) else str(answer)


_decode = json.JSONDecoder(object_hook=lambda mapping: dict(mapping["pairs"])).decode


def _sorted_pairs(mapping: dict[str, Any]) -> list[Any]:
    return sorted(mapping["pairs"], key=lambda pair: str(pair[0]))


def _agree(old: Any, new: Any) -> bool:
    """Tells whether two encoded answers are the same but for rounding."""
    if isinstance(old, dict) and isinstance(new, dict):
        return _agree(_sorted_pairs(old), _sorted_pairs(new))
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_agree, old, new))
    if isinstance(old, float) and isinstance(new, float):
        return math.isclose(old, new, abs_tol=_SCORE_TOLERANCE)
    return bool(old == new)


def _is_same(fingerprint: str, saved: str, saved_format: int) -> bool:
    """Format 1 left a URL's query out of the fingerprint, so there only the spot check can notice another query."""
    if saved_format == 1:
        fingerprint = re.sub(r"\?\S*", "", fingerprint)
    return saved == fingerprint


class SavedAnswers:
    """One model's answers by text, in an SQLite file that lasts until its run has finished.

    Args:
        file: Without one, the answers last only as long as this object.
        policy: What to do with answers that are in the file already: one of `POLICIES`.
    """

    def __init__(self, file: Path | None = None, policy: str = "check") -> None:
        if policy not in POLICIES:
            raise unknown("choice for saved answers", policy, POLICIES)
        self._file = file
        self._policy = policy
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        assert self._database is not None
        try:
            with self._lock, self._database as database:
                yield database
        except sqlite3.Error as error:
            fix = f"Check the disk's free space, or start afresh with {flag('saved_answers', 'discard')}"
            raise CamoError(f"The saved answers in {self._file} can't be used: {error}. {fix}.") from None

    def open(self, ask: Ask, fingerprint: str, forget: Callable[[Any], bool] | None = None) -> None:
        """Takes up the answers in the file, or refuses them if the model has changed.

        Args:
            ask: The model. A few of its new answers are compared with the saved ones.
            fingerprint: Changes when the model does, as far as that can be seen from outside.
            forget: Picks the saved answers that are to be asked for again.
        """
        if self._policy == "discard":
            self.delete()
        self._database = sqlite3.connect(self._file or "", check_same_thread=False)
        with self._transaction() as database:
            database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, text BLOB, answer TEXT);"
                "CREATE TABLE IF NOT EXISTS models (fingerprint TEXT, format INTEGER);"
            )
            (count,) = database.execute("SELECT count(*) FROM answers").fetchone()
            earlier = database.execute("SELECT * FROM models").fetchone()
        saved_fingerprint, saved_format = earlier or (fingerprint, _FORMAT)
        if count and saved_format > _FORMAT:
            raise CamoError(f"{self._file} has format version {saved_format}, which needs a newer camo.")
        if count and forget:
            count -= self._forget(forget)
        must_check = count and self._policy == "check"
        is_same = _is_same(fingerprint, saved_fingerprint, saved_format)
        if must_check and not (is_same and self._repeats_its_answers(ask)):
            raise CamoError(
                f"The model seems to have changed since an unfinished run saved {count:,} of its answers. "
                f"Start afresh with {flag('saved_answers', 'discard')}. If it hasn't changed, pass trust there instead."
            )
        with self._transaction() as database:
            database.execute("DELETE FROM models")
            database.execute("INSERT INTO models VALUES (?, ?)", (fingerprint, _FORMAT))
        if count:
            afresh = "If the model has changed since, stop and pass --saved-answers discard"
            logger.warning("Resuming with %s saved answers. %s.", f"{count:,}", afresh)

    def _forget(self, picks: Callable[[Any], bool]) -> int:
        """Deletes the answers that are picked, and returns their number."""
        with self._transaction() as database:
            rows = database.execute("SELECT key, answer FROM answers")
            keys = [(key,) for key, answer in rows if picks(_decode(answer))]
            database.executemany("DELETE FROM answers WHERE key = ?", keys)
        return len(keys)

    def _repeats_its_answers(self, ask: Ask) -> bool:
        sample = {}
        with self._transaction() as database:
            for grouping in ("GROUP BY answer", ""):
                query = f"SELECT text, answer FROM answers WHERE answer != 'null' {grouping} ORDER BY key LIMIT ?"
                for text, answer in database.execute(query, (_SPOT_CHECKS,)):
                    sample[text.decode()] = json.loads(answer)
        if not sample:
            return True
        answers = zip(sample.values(), ask(list(sample)), strict=True)
        return all(new is None or _agree(old, _encoded(new)) for old, new in answers)

    def get(self, texts: Sequence[str]) -> dict[str, Any]:
        """Returns the saved answers, by text, of those texts that have one."""
        by_key = {xxh3_128_digest(text.encode()): text for text in texts}
        found: dict[str, Any] = {}
        keys = list(by_key)
        with self._transaction() as database:
            for start in range(0, len(keys), _KEYS_A_QUERY):
                some = keys[start : start + _KEYS_A_QUERY]
                query = f"SELECT key, answer FROM answers WHERE key IN ({','.join('?' * len(some))})"
                found |= {by_key[key]: _decode(answer) for key, answer in database.execute(query, some)}
        return found

    def put(self, texts: Sequence[str], answers: Sequence[Any]) -> None:
        # The texts are needed only for the spot check of a later run.
        rows = [
            (xxh3_128_digest(text), text if self._file else None, json.dumps(_encoded(answer)))
            for text, answer in zip(map(str.encode, texts), answers, strict=True)
        ]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", rows)

    def has_any(self) -> bool:
        if not self._database:
            return False
        try:
            with self._transaction() as database:
                return bool(database.execute("SELECT 1 FROM answers").fetchone())
        except CamoError:
            return False

    def close(self) -> None:
        if self._database:
            self._database.close()

    def delete(self) -> None:
        self.close()
        if self._file:
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self._file}{suffix}").unlink(missing_ok=True)


def gather_answers(
    ask: Ask, texts: Sequence[str], saved: SavedAnswers | None, *, batch_size: int, workers: int = 1
) -> list[Any]:
    """Gets an answer for each text. Each batch is saved as it arrives, even if another has failed meanwhile."""
    answers = saved.get(texts) if saved else {}
    failed = threading.Event()
    new = [text for text in dict.fromkeys(texts) if text not in answers]
    batches = [new[start : start + batch_size] for start in range(0, len(new), batch_size)]

    def fetch(batch: list[str]) -> None:
        if not failed.is_set():
            try:
                fetched = ask(batch)
            except BaseException:
                failed.set()
                raise
            answers.update(zip(batch, fetched, strict=True))
            if saved:
                saved.put(batch, fetched)

    if workers == 1:  # A user's function may need the main thread.
        for batch in batches:
            fetch(batch)
    else:
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(fetch, batches))
    return [answers[text] for text in texts]
