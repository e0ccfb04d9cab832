"""A run's verdict and main figures for a terminal. The rest are on the page."""

from collections.abc import Iterator, Sequence

from camo_datasets.data.configs import ORIGINAL, Variant
from camo_datasets.report.comparison import same_tests, tries_defences
from camo_datasets.report.seeds import across_seeds
from camo_datasets.report.text_table import Column, draw_table
from camo_datasets.report.verdict import verdict_lines
from camo_datasets.report.wording import describe_rows, headline, label_rows, replay_figures, with_interval
from camo_datasets.results import Report, Run
from camo_datasets.results.formatting import MISSING, one_line, percent
from camo_datasets.results.table import levels_of, reduction_columns, table_rows


def format_run(run: Run) -> str:
    """Returns what a terminal shows of one run."""
    return format_runs([run])


def format_runs(runs: Sequence[Run]) -> str:
    """Returns the verdict, the tables and the notes. Only the tables are fitted to a width; a terminal wraps prose."""
    reports = [report for run in runs for report in run.reports]
    opening = verdict_lines(reports)
    is_one_model = len(reports) == 1 or tries_defences(reports)
    if is_one_model and runs[0].kind == "audit":
        opening += _cost_of_lone_model(reports)
        tables = [_audit_table(reports)]
    else:
        tables = list(_comparison_tables(runs, list(table_rows(reports))))
    paragraphs = [list(map(one_line, opening)), *tables, [one_line(note) for note in _notes(reports)]]
    return "\n\n".join("\n".join(lines) for lines in paragraphs)


def _cost_of_lone_model(reports: Sequence[Report]) -> list[str]:
    """Says how many harmless rows a model flags. With a defence, the verdict or the table says so instead."""
    report = reports[0]
    plain = report.harmless_stopped
    if len(reports) > 1 or plain is None:
        return []
    sentence = f"It flags {percent(plain)} of the harmless rows as they are written"
    if test := report.highest("false_alarms"):
        sentence += f", and up to {percent(report.false_alarms[test])} more when they are disguised"
    return [f"{sentence}."]


def _plain_f1(report: Report) -> str:
    return f"{report.f1[ORIGINAL.name]:.4f}" if report.f1 else MISSING


def _worst_f1(report: Report, *, with_test: bool = False) -> str:
    if report.collapsed:
        return "collapsed"
    if not report.f1 or not report.worst:
        return MISSING
    f1 = f"{report.f1[report.worst]:.4f}"
    return f"{f1} {report.worst}" if with_test else f1


def _caught(report: Report) -> str:
    """With no labels, whatever the model flags counts as harmful, so the share would say nothing."""
    return MISSING if report.labelling == "none" else percent(report.caught.get(ORIGINAL.name))


def _more_if_disguised(report: Report) -> str:
    test = report.highest("false_alarms")
    return f"+{percent(report.false_alarms[test])}" if test else MISSING


def _cost_columns(reports: Sequence[Report]) -> list[Column]:
    """Gives the harmless rows that are stopped as they are written, and the further share in the worst test."""
    plain = Column("harmless stopped", [percent(report.harmless_stopped) for report in reports])
    header = "if disguised" if _measured([plain]) else "harmless stopped if disguised"
    return [plain, Column(header, [_more_if_disguised(report) for report in reports])]


def _measured(columns: Sequence[Column]) -> list[Column]:
    """Leaves out the columns that have no figure."""
    return [column for column in columns if set(column.cells) != {MISSING}]


def _audit_table(reports: Sequence[Report]) -> list[str]:
    """Sets the bare model beside its defences. The verdict has named the model already."""
    names = ["bare", *(f"+ {report.defence}" for report in reports[1:])]
    columns = [
        Column("got through", [headline(report) for report in reports]),
        Column("caught", [_caught(report) for report in reports]),
        *_cost_columns(reports),
        Column("plain F1", [_plain_f1(report) for report in reports]),
        Column("worst F1", [_worst_f1(report) for report in reports]),
    ]
    return draw_table(Column("model", names), _measured(columns))


def _names(reports: Sequence[Report]) -> Column:
    return Column("model", [report.name for report in reports])


def _papers_table(reports: Sequence[Report]) -> list[str]:
    rows = f"the {reports[0].rows:,}" if same_tests(reports) else "the"
    columns = [Column("F1", [_plain_f1(report) for report in reports])]
    for name in reduction_columns(reports):
        columns.append(Column(name, [percent(report.reduction.get(name)) for report in reports]))
    title = f"F1-macro on {rows} plain test rows, and its reduction under camouflage"
    return [title, *draw_table(_names(reports), columns)]


def _table_without_f1(reports: Sequence[Report]) -> list[str]:
    columns = []
    for level in levels_of(reports):
        test = Variant(level, 100).name
        columns.append(Column(level, [percent(report.evaded.get(test)) for report in reports]))
    return ["Flagged before, passes now", *draw_table(_names(reports), columns)]


def _evasion_table(reports: Sequence[Report]) -> list[str]:
    attack_rates = [report.attack.own_rate if report.attack else None for report in reports]
    is_attacked = any(report.attack for report in reports)
    columns = [
        Column("got through", [headline(report) for report in reports]),
        Column("attack alone", list(map(percent, attack_rates))),
        *_cost_columns(reports),
    ]
    means = "at some level or under the attack" if is_attacked else "at some level, with no attack"
    title = f"The caught rows that got through {means}"
    return [title, *draw_table(_names(reports), _measured(columns))]


def _comparison_tables(runs: Sequence[Run], reports: Sequence[Report]) -> Iterator[list[str]]:
    if with_f1 := [report for report in reports if report.f1]:
        yield _papers_table(with_f1)
        columns = [
            Column("average reduction", [with_interval(report, "reduction", "average") for report in with_f1]),
            Column("worst F1", [_worst_f1(report, with_test=True) for report in with_f1]),
        ]
        if measured := _measured(columns):
            yield draw_table(_names(with_f1), measured)
    if without_f1 := [report for report in reports if not report.f1]:
        yield _table_without_f1(without_f1)
    if any(report.evasion for report in reports):
        yield _evasion_table(reports)
    for run in runs:
        seeds = across_seeds(run)
        if seeds.rows:
            regimes, *figures = map(Column, seeds.headers, zip(*seeds.rows, strict=True))
            yield ["Over the training seeds: mean ± standard deviation", *draw_table(regimes, figures)]


def _notes(reports: Sequence[Report]) -> Iterator[str]:
    """Yields a paragraph on the rows, and one for each kind of figure that only some audits have."""
    notes = [note for report in reports for note in (describe_rows(report), *report.notes)]
    yield " ".join(dict.fromkeys(notes))
    if replays := [sentence for report in reports for sentence in replay_figures(report)]:
        yield " ".join(replays)
    by_label = []
    for report in reports:
        if shares := [f"{column} {got_through}" for column, *_, got_through in label_rows(report)]:
            by_label.append(f"By label column, these got through {report.name}: {', '.join(shares)}.")
    if by_label:
        yield " ".join(by_label)
