"""The command that is worth running after an audit, written so that it can be pasted into a shell."""

import math
import os
import shlex
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from camo_datasets.checks import as_list
from camo_datasets.guard import is_guard_folder
from camo_datasets.models.import_paths import import_path
from camo_datasets.models.urls import is_url, without_secrets
from camo_datasets.report.verdict import SERIOUS, why_unfit
from camo_datasets.results import Report
from camo_datasets.results.run import GUARD_FOLDER


def suggest(purpose: str, words: Sequence[str]) -> str:
    """Returns two lines: what to do next, and the `camo` command for it."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"Next, {purpose}:\n  {join(['camo', *words])}"


def as_argument(path: str | Path) -> str:
    """Writes a path so that it can't be taken for a flag."""
    return os.curdir + os.sep + str(path) if str(path).startswith("-") else str(path)


def suggest_export(runs: Sequence[str | Path]) -> str:
    """Suggests printing the runs' table in another format."""
    words = ["report", *map(as_argument, runs), "--format", "csv"]
    return suggest("take the table away (--format latex works too)", words)


def _flags(options: Mapping[str, Any]) -> Iterator[str]:
    """Yields the words that would give these options when they are parsed."""
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
            continue
        if isinstance(value, Mapping):
            texts = [f"{key}={item}" for key, item in value.items()]
        else:
            texts = [str(item) for item in as_list(value)]
        # A file's name or a pattern may have a comma, so those flags are repeated instead.
        if texts and name not in ("data", "protect"):
            texts = [",".join(texts)]
        for text in texts:
            yield from [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]


def _can_be_shown(word: str) -> bool:
    """A URL's query or password may be a key, and a terminal would act on a control character."""
    has_secret = is_url(word) and without_secrets(word) != word
    return word.isprintable() and not has_secret


def after_audit(report: Report, model: str, options: Mapping[str, Any]) -> str:
    """Suggests the one next step that matters most.

    Args:
        report: What the audit returned.
        model: The model, as it was typed.
        options: The flags that were typed, but for --out: another audit needs a folder of its own.
    """

    def repeat(purpose: str, without: Sequence[str] = (), **added: Any) -> str:
        kept = {name: value for name, value in options.items() if name not in without}
        words = ["audit", as_argument(model), *_flags(kept | added)]
        if all(map(_can_be_shown, words)):
            return suggest(purpose, words)
        changes = [f"without --{name.replace('_', '-')}" for name in ("out", *without)]
        if added:
            changes.append(f"with {' '.join(_flags(added))}")
        return f"Next, {purpose}: repeat the command {', '.join(changes)}."

    evasion = report.evasion
    folder = Path(str(report.run_folder))
    if why_unfit(report):
        return suggest("look up the options for labels, thresholds and columns", ["audit", "--help"])
    if not report.harmful:
        label = report.classes[-1]
        return repeat(f"name the harmful labels so that it can be attacked. If that is {label!r}", positive=label)
    if not report.attack:
        return repeat("run the attack", without=["attack"])
    if is_guard_folder(folder / GUARD_FOLDER):
        return suggest("put this guard behind HTTP", _serve(folder / GUARD_FOLDER, model, options))
    if evasion and evasion.share and not report.guard:
        return repeat("see what the guard stops, with no retraining", guard=True)
    sampling = [name for name in ("limit", "attack_rows") if name in options]
    if evasion and evasion.share < SERIOUS <= evasion.interval[1] and sampling:
        return repeat("test more rows", without=sampling)
    if evasion and "max_evaded" not in options:
        limit = math.ceil(100 * (evasion.interval[1] + evasion.unanswered))
        return repeat("fail your build if it gets worse", max_evaded=limit)
    return suggest_export([folder])


def _serve(guard: Path, model: str, options: Mapping[str, Any]) -> list[str]:
    """A saved guard holds no code, so the command has to name its function, or trust its model's code, again."""
    needed = {"model": model} if import_path(model) else {}
    trust = ["--trust-remote-code"] if options.get("trust_remote_code") else []
    return ["serve", as_argument(guard), *_flags(needed), *trust]
