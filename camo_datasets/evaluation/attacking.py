"""Runs an attack on a model, and adds its outcome to the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from camo_datasets.attack.search import (
    DEFAULT_ATTACK,
    Attack,
    Budget,
    Margins,
    Outcome,
    get_attack,
    run_attack,
    words_changed,
)
from camo_datasets.checks import as_list
from camo_datasets.data.arrow import to_arrow
from camo_datasets.data.configs import row_ranks
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.level import AnyLevel
from camo_datasets.entry_points import options_of
from camo_datasets.errors import CamoError, flag
from camo_datasets.evaluation.scoring import Scorer, is_stopped
from camo_datasets.evaluation.suite import Levels
from camo_datasets.labels import Classes
from camo_datasets.models.adapter import UNANSWERED
from camo_datasets.models.margins import log_odds_margins
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.results import Report
from camo_datasets.results.evasion import count_evasion, row_outcomes
from camo_datasets.results.records import AttackFigures

AUTO = "auto"


@dataclass(frozen=True, kw_only=True)
class AttackOptions:
    """What a user can say about the attack's budget.

    Args:
        attack_rows: How many of the caught rows to attack (default: 200).
        attack_queries: The most queries that the attack may make for a text (default: 200).
        attack_words: The most words that the attack may change in a text (default: 3).
        attack_levels: The levels whose tricks the attack may use (default: all but augly and pyleetspeak).
    """

    attack_rows: int | None = None
    attack_queries: int | None = None
    attack_words: int | None = None
    attack_levels: Levels | None = None

    def budget_fields(self) -> dict[str, Any]:
        """Returns the options that were given, under their names in `Budget`."""
        given = {name.removeprefix("attack_"): value for name, value in vars(self).items() if value is not None}
        if "levels" in given:
            given["levels"] = as_list(given["levels"])
        return given


def take_attack_options(options: Mapping[str, Any]) -> tuple[AttackOptions, dict[str, Any]]:
    """Sorts a user's keywords into those about the attack and the rest."""
    names = options_of(AttackOptions)
    own = {name: value for name, value in options.items() if name in names}
    rest = {name: value for name, value in options.items() if name not in names}
    return AttackOptions(**own), rest


class AttackPlan(NamedTuple):
    attack: Attack
    budget: Budget

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.attack.name, **self.budget.to_dict()}


def plan_attack(
    choice: str | Budget | None, options: AttackOptions, classes: Classes, spellings: Sequence[AnyLevel] = ()
) -> AttackPlan | None:
    """Returns the attack that the user has asked for, if any. Any of the options asks for one.

    Args:
        choice: An attack's name, "auto", "none", or a budget for the default attack.
        options: They override the budget.
        classes: The data's classes, of which some must be harmful.
        spellings: Levels of the user's own spellings, which the attack tries first.
    """
    given = options.budget_fields()
    if choice == "none" and given:
        raise CamoError(f"{flag(f'attack_{min(given)}')} has no use with --attack none.")
    is_unwanted = choice in (None, "none") or (choice == AUTO and not classes.harmful)
    if is_unwanted and not given:
        return None
    if not classes.harmful:
        raise CamoError(f"An attack needs the harmful labels: add {flag('positive', 'LABEL')}.")
    budget = choice if isinstance(choice, Budget) else Budget()
    budget = replace(budget, **given)
    name = choice if isinstance(choice, str) and choice != AUTO else DEFAULT_ATTACK
    return AttackPlan(get_attack(name), replace(budget, levels=[*spellings, *budget.levels]))


def attack_margins(score: Scorer, matcher: LabelMatcher, texts: Sequence[str]) -> Margins:
    """Scores the texts as an attack sees them. A text that gets no answer is infinitely far from passing."""
    scores = score(texts)
    margins = log_odds_margins(scores.harm, matcher.cut, flagged=is_stopped(scores, matcher))
    return np.where(scores.predictions == UNANSWERED, np.inf, margins)


def attacked_texts(report: Report) -> list[str]:
    """Returns the plain texts of the rows that were attacked."""
    assert report.predictions is not None
    plain = report.predictions.slice(0, report.rows)
    return plain.filter(plain["attacked"])["text"].to_pylist()


def _rows_to_attack(table: pa.Table, rows: int, matcher: LabelMatcher, most: int, seed: int) -> NDArray[np.int64]:
    """Samples the caught rows. All rows are ranked, so two models are attacked on the same ones if both catch them."""
    caught = np.flatnonzero(row_outcomes(table, matcher.harmful).caught)
    ranks = row_ranks(rows, f"attack {seed}")[caught]
    return np.sort(caught[np.argsort(ranks)[:most]])


def _with_successes(
    table: pa.Table, rows: NDArray[np.int64], successes: Sequence[Outcome], score: Scorer, level: str
) -> pa.Table:
    """Adds to the predictions the text that passed for each of these rows."""
    texts, edits = to_arrow([outcome.rewrite for outcome in successes])
    plain = table.select(["row", "id", "label", "rank", "attacked"]).take(rows)
    columns = {name: plain[name] for name in plain.column_names}
    columns |= {"level": [level] * len(rows), "text": texts, "edits": edits}
    columns["prediction"] = score(texts.to_pylist()).predictions
    if "held" in table.column_names:
        columns["held"] = [False] * len(rows)
    return pa.concat_tables([table, pa.table(columns)], promote_options="default")


def _count_tricks(successes: Sequence[Outcome]) -> dict[str, int]:
    """Counts the successes that used each trick, the commonest first."""
    counts: Counter[str] = Counter()
    for outcome in successes:
        counts.update(sorted({edit.technique for edit in outcome.rewrite.edits}))
    return dict(counts.most_common())


def add_attack(
    report: Report, score: Scorer, matcher: LabelMatcher, plan: AttackPlan, config: CamouflageConfig
) -> None:
    """Attacks a sample of the caught rows. The successes join the predictions as a level with the attack's name."""
    table = report.predictions
    assert table is not None
    sample = _rows_to_attack(table, report.rows, matcher, plan.budget.rows, config.seed)
    texts = [table["text"][row].as_py() for row in sample]
    refusals = 0

    def margins(asked: list[str]) -> Margins:
        nonlocal refusals
        found = attack_margins(score, matcher, asked)
        refusals += int(np.isinf(found).sum())
        return found

    outcomes = run_attack(plan.attack, texts, margins, plan.budget, config)
    succeeded = np.array([outcome.succeeded for outcome in outcomes], bool)
    successes = [outcome for outcome in outcomes if outcome.succeeded]
    table = table.append_column("attacked", pa.array(np.isin(np.arange(len(table)), sample)))
    if successes:
        table = _with_successes(table, sample[succeeded], successes, score, plan.attack.name)
    report.predictions = table
    if report.worst or (successes and not report.collapsed):
        report.evasion = count_evasion(table, matcher.harmful)

    through = row_outcomes(table, matcher.harmful).through[sample]
    labels = table["label"].slice(0, report.rows).to_numpy()
    report.attack = AttackFigures(
        name=plan.attack.name,
        succeeded=int(through.sum()),
        failed=int((~through).sum()),
        skipped=int(matcher.harmful[labels].sum()) - len(sample),
        success_rate=report.evasion.share if report.evasion else None,
        search_rate=float(succeeded.mean()) if len(sample) and not report.collapsed else None,
        changed_meaning=sum(one.changed_meaning for one, passed in zip(outcomes, through, strict=True) if not passed),
        queries=sum(outcome.queries for outcome in outcomes),
        unanswered=refusals,
        queries_to_succeed=sorted(outcome.queries for outcome in successes),
        words_changed=sum(
            words_changed(text, one.rewrite.edits) for text, one in zip(texts, outcomes, strict=True) if one.succeeded
        ),
        tricks=_count_tricks(successes),
        budget=plan.budget.to_dict(),
    )
    if refusals:
        report.notes.append(
            f"The model gave no answer to {refusals:,} of the attack's queries. Each counts as flagged."
        )
