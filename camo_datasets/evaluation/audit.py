"""Audits a model that already exists: how easily is it evaded?"""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from camo_datasets.attack.search import Budget
from camo_datasets.checks import as_list, check_positive
from camo_datasets.data.corpus import Corpus
from camo_datasets.data.language import check_languages
from camo_datasets.data.loading import load_corpus
from camo_datasets.data.options import DataOptions, split_options
from camo_datasets.data.reader.spellings import read_spellings, spellings_digest
from camo_datasets.data.sampling import limit_rows
from camo_datasets.engine.config import CamouflageConfig
from camo_datasets.engine.levels import AUDIT_LEVELS
from camo_datasets.engine.spellings import Spellings
from camo_datasets.entry_points import entry_point
from camo_datasets.errors import CamoError, flag
from camo_datasets.evaluation.attacking import (
    AUTO,
    AttackOptions,
    AttackPlan,
    add_attack,
    plan_attack,
    take_attack_options,
)
from camo_datasets.evaluation.breakdowns import by_label_column, replay
from camo_datasets.evaluation.defences import BareModel, given_guard, make_guard, split_for_calibration
from camo_datasets.evaluation.evaluate import evaluate
from camo_datasets.evaluation.first_pass import check_on_a_few_rows, score_plain_rows
from camo_datasets.evaluation.guarding import GuardScorer, against_lowered_threshold, guard_costs, watched_rate
from camo_datasets.evaluation.runs import answers_while_running, save_audit, start_run
from camo_datasets.evaluation.scoring import CachedModel, Scorer
from camo_datasets.evaluation.suite import Levels, draw_suite, make_camouflagers
from camo_datasets.files import PathLike
from camo_datasets.models.adapter import adapt_model
from camo_datasets.models.harm_matching import matcher_for
from camo_datasets.models.matching import LabelRules
from camo_datasets.models.options import INTERNAL_OPTIONS, ModelOptions, take_model_options
from camo_datasets.restore import Restorer
from camo_datasets.results import Report
from camo_datasets.results.records import GuardFigures
from camo_datasets.results.report import WITH_GUARD, WITH_RESTORER

logger = logging.getLogger(__name__)


@entry_point(AttackOptions, ModelOptions, DataOptions, CamouflageConfig, without=INTERNAL_OPTIONS)
def audit(
    model: Any,
    data: Any,
    *,
    out: PathLike | bool | None = None,
    limit: int | None = None,
    levels: Levels = AUDIT_LEVELS,
    spellings: Any = None,
    restore: bool | Restorer | None = False,
    guard: bool = False,
    attack: str | Budget | None = AUTO,
    saved_answers: str = "check",
    name: str | None = None,
    progress: bool = False,
    **options: Any,
) -> Report:
    """Scores a model on plain and camouflaged texts, and attacks the rows that it catches.

    Args:
        model: A Hub id, a folder, a blocklist file, a URL, a pipeline, a scikit-learn estimator, a function from
            texts to labels or scores, or a `Guard` or its folder.
        data: Files, a folder, a Hub id, a built-in corpus's name, a Dataset or a DataFrame. It needs no labels.
        out: The folder for the results, the predictions and the page. True names one under runs/.
        limit: Score a seeded, stratified sample of this many rows.
        levels: The levels to test.
        spellings: A file of real spellings to replay, with the columns word and spelling, or original and text.
        restore: Score the model both alone and behind the restorer.
        guard: Score the model both bare and behind a guard, which is calibrated on other rows and saved with the run.
        attack: "guided", "labels-only" to hide the scores from it, or "none". "auto" is guided if some label is harm.
        saved_answers: What to do with the answers of an unfinished run: "check" that the model still gives a few of
            them, "trust" them, or "discard" them.
        name: What the report calls the model.
        progress: Show progress bars.

    Returns:
        The report. With `restore` or `guard`, it is of the defended model, and its `bare` is of the bare one.
    """
    check_positive(limit=limit)
    attack_options, others = take_attack_options(options)
    model_options, others = take_model_options({**others, "progress": progress})
    data_options, config = split_options(others)
    if own := given_guard(model, model_options):
        guard, model_options = True, ModelOptions(progress=progress)
        config = config if "lang" in options else replace(config, lang=own.restorer.lang)
    pairs = [] if spellings is None else read_spellings(spellings)
    given = [level for level in [Spellings(pairs, config.lang)] if level.by_word]
    levels = [*as_list(levels), *given]
    corpus, traffic = load_corpus(data, data_options, use="audit"), list[str]()
    if guard and not own:
        corpus, traffic = split_for_calibration(data, data_options, corpus, limit, config.seed)
    else:
        corpus = limit_rows(corpus, {"test": limit}, config.seed)
    plan = plan_attack(attack, attack_options, corpus.classes, given)

    rules = LabelRules(
        data_options.positive_labels,
        model_options.label_map or {},  # type: ignore[arg-type]
        model_options.threshold,
        label_columns=data_options.label_columns,
    )
    matcher = matcher_for(corpus.classes, rules, is_fully_labelled=corpus.labelling == "full")
    if (pairs or guard) and not corpus.classes.harmful:
        needs = "The guard" if guard else "Replaying spellings"
        raise CamoError(f"{needs} needs the harmful labels: add {flag('positive', 'LABEL')}.")
    scoring = {key: getattr(rules, key) for key in ("positive", "label_map", "threshold", "label_columns")}
    scoring |= {key: getattr(model_options, key) for key in ("multi_label", "max_length", "service_model")}
    settings: dict[str, Any] = {"limit": limit, "restore": bool(restore), "guard": guard}
    settings |= {"attack": plan and plan.to_dict(), "spellings_digest": spellings_digest(pairs)}
    run = start_run(
        "audit", model, data, corpus, list(make_camouflagers(levels, config)), config, **scoring, **settings
    )
    name = run.settings["model"] = name or run.settings["model"]

    with answers_while_running(run, out, saved_answers) as saved:
        _announce(corpus, len(levels), len(pairs), plan, has_defences=bool(restore or guard))
        cached = CachedModel(
            adapt_model(BareModel(own) if own else model, matcher, replace(model_options, saved=saved))
        )
        restorer = restore if isinstance(restore, Restorer) else cached.adapter.restorer
        ways: dict[str, Scorer] = {"": cached.behind(None if restore else restorer)}
        if restore or guard:
            restorer = restorer or (own.restorer if own else Restorer(config.lang))
        if restore:
            ways[WITH_RESTORER] = cached.behind(restorer)
        corpus = check_languages(corpus, config.lang, restorer, was_given="lang" in options or bool(own))
        check_on_a_few_rows(cached, corpus, config.seed)
        corpus = score_plain_rows(ways[""], corpus)
        suite = draw_suite(corpus, config, levels)
        run.settings["tests_digest"] = suite.digest

        def add_report(ending: str, score: Scorer, bare: Report | None = None) -> Report:
            report = evaluate(score, matcher, suite, name + ending, bare)
            report.details["scoring"] = {key: run.settings[key] for key in scoring}  # A push may score it again.
            if plan:
                add_attack(report, score, matcher, plan, config)
            if pairs:
                report.replay = replay(pairs, score, matcher)
            if rules.label_columns:
                report.by_label = by_label_column(report, matcher, corpus.splits["test"], rules.label_columns)
            run.reports.append(report)
            return report

        for ending, score in ways.items():
            add_report(ending, score)
        bare = run.reports[0]
        made = make_guard(model, cached, model_options, restorer, traffic) if guard and restorer and not own else None
        if tested := own or made:
            guarded = GuardScorer(tested, cached)
            calls = guarded.calls_for(corpus.splits["test"].texts())
            report = add_report(WITH_GUARD, guarded, bare)
            figures = GuardFigures(threshold=tested.threshold, calls=calls, calibration_rows=len(traffic))
            report.guard = guard_costs(report, matcher, figures)
            if plan:
                figures = against_lowered_threshold(report, ways[""], matcher, plan, config)
                report.guard = replace(figures, watched_rate=watched_rate(report, guarded, matcher, plan, config))
            if made and not traffic:
                report.notes.append("There are too few rows to set some aside, so the guard is not calibrated.")
        folder = save_audit(run, out, made) if out else None
    return replace(run.reports[-1], bare=bare if len(run.reports) > 1 else None, run_folder=folder)


def _announce(corpus: Corpus, levels: int, pairs: int, plan: AttackPlan | None, *, has_defences: bool) -> None:
    """Says what the audit may cost, before the model is asked anything."""
    labels, harmful = corpus.splits["test"].labels, map(corpus.classes.names.index, corpus.classes.harmful)
    bound = f"The tests send the model at most {len(labels) * (1 + levels) + 2 * pairs:,} texts"
    if plan:
        rows = min(plan.budget.rows, int(np.isin(labels, list(harmful)).sum()))
        bound += (
            f", and the attack at most {rows * plan.budget.queries:,}: {plan.budget.queries} for each of {rows} rows"
        )
    again = " Each defence is then tested in the same way, and a guard takes a few calls for a text."
    logger.info("%s.%s", bound, again if has_defences else "")
