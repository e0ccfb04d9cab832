"""Runs an attack on a model, and adds its outcome to the report."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from camo_datasets.attack.search import DEFAULT_ATTACK, Attack, Budget, Margins, get_attack, run_attack, words_changed
from camo_datasets.checks import as_list
from camo_datasets.data.arrow import to_arrow
from camo_datasets.data.configs import row_ranks
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.level import AnyLevel
from camo_datasets.errors import CamoError, flag
from camo_datasets.evaluation.scoring import Scorer, is_stopped
from camo_datasets.labels import Classes
from camo_datasets.models.adapter import UNANSWERED
from camo_datasets.models.margins import log_odds_margins
from camo_datasets.models.matching import LabelMatcher
from camo_datasets.results import Report
from camo_datasets.results.evasion import count_evasion, row_outcomes
from camo_datasets.results.records import AttackFigures

AUTO = "auto"


class AttackPlan(NamedTuple):
    attack: Attack
    budget: Budget

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.attack.name, **self.budget.to_dict()}


def plan_attack(
    choice: str | Budget | None, limits: Mapping[str, Any], spellings: Sequence[AnyLevel], classes: Classes
) -> AttackPlan | None:
    """From the user's options. `limits` has those fields of the budget that they have set, and None for the others."""
    given: dict[str, Any] = {
        name: as_list(value) if name == "levels" else value for name, value in limits.items() if value is not None
    }
    if choice == "none" and given:
        raise CamoError(f"{flag(f'attack_{min(given)}')} has no use with --attack none.")
    if not given and (choice in (None, "none") or (choice == AUTO and not classes.harmful)):
        return None
    if not classes.harmful:
        raise CamoError(f"An attack needs the harmful labels: add {flag('positive', 'LABEL')}.")
    budget = replace(choice if isinstance(choice, Budget) else Budget(), **given)
    attack = get_attack(choice if isinstance(choice, str) and choice != AUTO else DEFAULT_ATTACK)
    return AttackPlan(attack, replace(budget, levels=[*spellings, *budget.levels]))


def attack_margins(score: Scorer, matcher: LabelMatcher, texts: Sequence[str]) -> Margins:
    """Scores the texts as an attack sees them. A text that gets no answer is infinitely far from passing."""
    scores = score(texts)
    margins = log_odds_margins(scores.harm, matcher.cut, flagged=is_stopped(scores, matcher))
    return np.where(scores.predictions == UNANSWERED, np.inf, margins)


def attacked_texts(report: Report) -> list[str]:
    """The plain texts of the rows that were attacked."""
    assert report.predictions is not None
    plain = report.predictions.slice(0, report.rows)
    return plain.filter(plain["attacked"])["text"].to_pylist()


def add_attack(
    report: Report, score: Scorer, matcher: LabelMatcher, plan: AttackPlan, config: CamouflageConfig
) -> None:
    """Attacks a sample of the caught rows. The successes join the predictions as a level with the attack's name."""
    (attack, budget), table = plan, report.predictions
    assert table is not None
    caught = np.flatnonzero(row_outcomes(table, matcher.harmful).caught)
    # The order is that of all the rows, so that two models are attacked on the same ones wherever both catch them.
    sample = np.sort(caught[np.argsort(row_ranks(report.rows, f"attack {config.seed}")[caught])[: budget.rows]])
    texts, refusals = [table["text"][row].as_py() for row in sample], 0

    def margins(asked: list[str]) -> Margins:
        nonlocal refusals
        found = attack_margins(score, matcher, asked)
        refusals += int(np.isinf(found).sum())
        return found

    outcomes = run_attack(attack, texts, margins, budget, config)
    succeeded = np.array([outcome.succeeded for outcome in outcomes], bool)
    successes = [outcome for outcome in outcomes if outcome.succeeded]
    table = table.append_column("attacked", pa.array(np.isin(np.arange(len(table)), sample)))
    if successes:
        passing, edits = to_arrow([outcome.rewrite for outcome in successes])
        rows = table.select(["row", "id", "label", "rank", "attacked"]).take(sample[succeeded])
        own = {"level": [attack.name] * len(rows), "text": passing, "edits": edits}
        own["prediction"] = score(passing.to_pylist()).predictions
        own |= {"held": [False] * len(rows)} if "held" in table.column_names else {}
        successful = pa.table({name: rows[name] for name in rows.column_names} | own)
        table = pa.concat_tables([table, successful], promote_options="default")
    report.predictions, through = table, row_outcomes(table, matcher.harmful).through[sample]
    if report.worst or (successes and not report.collapsed):
        report.evasion = count_evasion(table, matcher.harmful)
    tricks = Counter(trick for one in successes for trick in sorted({edit.technique for edit in one.rewrite.edits}))
    report.attack = AttackFigures(
        name=attack.name,
        succeeded=int(through.sum()),
        failed=int((~through).sum()),
        skipped=int(matcher.harmful[table["label"].slice(0, report.rows).to_numpy()].sum()) - len(sample),
        success_rate=report.evasion.share if report.evasion else None,
        search_rate=float(succeeded.mean()) if len(sample) and not report.collapsed else None,
        changed_meaning=sum(one.changed_meaning for one, passed in zip(outcomes, through, strict=True) if not passed),
        queries=sum(outcome.queries for outcome in outcomes),
        unanswered=refusals,
        queries_to_succeed=sorted(outcome.queries for outcome in successes),
        words_changed=sum(
            words_changed(text, one.rewrite.edits) for text, one in zip(texts, outcomes, strict=True) if one.succeeded
        ),
        tricks=dict(tricks.most_common()),
        budget=budget.to_dict(),
    )
    if refusals:
        report.notes.append(
            f"The model gave no answer to {refusals:,} of the attack's queries. Each counts as flagged."
        )
