"""Audits a model that already exists: how easily is it evaded?"""

from dataclasses import replace
from typing import Any

from camo_datasets.attack.search import Budget
from camo_datasets.checks import as_list, check_positive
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
    add_attack,
    plan_attack,
    take_attack_options,
)
from camo_datasets.evaluation.breakdowns import by_label_column, replay
from camo_datasets.evaluation.defences import (
    BareModel,
    calibration_notes,
    calibration_words,
    given_guard,
    make_guard,
    split_for_calibration,
)
from camo_datasets.evaluation.estimate import Workload, announce_texts, announce_time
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
    own_guard = given_guard(model, model_options)
    if own_guard:
        guard = True
        model_options = ModelOptions(progress=progress)
        if "lang" not in options:
            config = replace(config, lang=own_guard.restorer.lang)
    pairs = [] if spellings is None else read_spellings(spellings)
    real_spellings = Spellings(pairs, config.lang)
    own_levels = [real_spellings] if real_spellings.by_word else []
    levels = [*as_list(levels), *own_levels]

    corpus = load_corpus(data, data_options, use="audit")
    traffic: list[str] = []
    if guard and not own_guard:
        corpus, traffic = split_for_calibration(data, data_options, corpus, limit, config.seed)
    else:
        corpus = limit_rows(corpus, {"test": limit}, config.seed)
    plan = plan_attack(attack, attack_options, corpus.classes, own_levels)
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

    scoring = _scoring_settings(rules, model_options)
    run = start_run(
        "audit",
        model,
        data,
        corpus,
        list(make_camouflagers(levels, config)),
        config,
        **scoring,
        limit=limit,
        restore=bool(restore),
        guard=guard,
        attack=plan.to_dict() if plan else None,
        spellings_digest=spellings_digest(pairs),
    )
    name = name or run.settings["model"]
    run.settings["model"] = name
    work = Workload(
        corpus=corpus,
        levels=len(levels),
        pairs=len(pairs),
        plan=plan,
        restore=bool(restore),
        guard=guard,
        calibration_rows=len(traffic),
        calibration_words=calibration_words(traffic),
    )

    with answers_while_running(run, out, saved_answers) as saved:
        announce_texts(work)
        bare_model = BareModel(own_guard) if own_guard else model
        cached = CachedModel(adapt_model(bare_model, matcher, replace(model_options, saved=saved)))
        is_resumed = saved.has_any()
        # A model that was saved with a restorer keeps it, unless the restorer is what is being tested.
        undefended = cached.behind(None if restore else cached.adapter.restorer)
        restorer = restore if isinstance(restore, Restorer) else cached.adapter.restorer
        if not restorer and (restore or guard):
            restorer = own_guard.restorer if own_guard else Restorer(config.lang)
        corpus = check_languages(corpus, config.lang, restorer, was_given="lang" in options or bool(own_guard))
        check_on_a_few_rows(cached, corpus, config.seed)
        if not is_resumed:  # Saved answers would make the model seem faster than it is.
            announce_time(work, cached, undefended, config.seed)
        corpus = score_plain_rows(undefended, corpus)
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

        bare = add_report("", undefended)
        if restore:
            add_report(WITH_RESTORER, cached.behind(restorer))
        new_guard = None
        if guard and restorer and not own_guard:
            new_guard = make_guard(model, cached, model_options, restorer, traffic)
        if tested := own_guard or new_guard:
            guarded = GuardScorer(tested, cached)
            calls = guarded.calls_for(corpus.splits["test"].texts())
            report = add_report(WITH_GUARD, guarded, bare)
            report.guard = GuardFigures(threshold=tested.threshold, calls=calls, calibration_rows=len(traffic))
            report.guard = guard_costs(report, matcher, report.guard)
            if plan:
                report.guard = against_lowered_threshold(report, undefended, matcher, plan, config)
                report.guard = replace(report.guard, watched_rate=watched_rate(report, guarded, matcher, plan, config))
            if new_guard:
                report.notes += calibration_notes(traffic)
        folder = save_audit(run, out, new_guard) if out else None
    return replace(run.reports[-1], bare=bare if restore or guard else None, run_folder=folder)


def _scoring_settings(rules: LabelRules, options: ModelOptions) -> dict[str, Any]:
    """Collects the settings that decide how the model's answers are read."""
    return {
        "positive": rules.positive,
        "label_map": rules.label_map,
        "threshold": rules.threshold,
        "label_columns": rules.label_columns,
        "multi_label": options.multi_label,
        "max_length": options.max_length,
        "service_model": options.service_model,
    }
