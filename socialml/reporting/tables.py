"""Turn studies into tables: mean ± sd, the best marked, and each tested against one row."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from statistics import fmean, stdev

from socialml.reporting.grouping import Study, describe, group_by
from socialml.reporting.runs import Finding
from socialml.reporting.statistics import FEWEST_PAIRS, LEVEL, Comparison, Scores, compare

PARTS = {"test": "Test", "val": "Validation"}
ACRONYMS = {"auc": "AUC", "map": "MAP", "mrr": "MRR", "f1": "F1", "average_precision": "AP"}
UNLIKE_SPLITS = "The rows were not all run on the same splits, so their means are not like for like"
FOLDERS = re.compile(r"(?<!\S)/(?:[^\s/]+/)+")  # a table is for others, on other machines


def key(against: str | None) -> str:
    return (
        "Cells are mean ± sd over n runs, in percent. The best mean of a column is bold; † marks "
        f"a mean that differs from {f'that of {against}' if against else 'it'} "
        f"(paired t-test, Holm's correction, p < {LEVEL})."
    )


@dataclass
class Cell:
    mean: float
    sd: float | None
    n: int
    best: bool = False
    comparison: Comparison | None = None  # with the best of its column, or the row asked for

    @classmethod
    def of(cls, scores: Scores) -> "Cell":
        values = list(scores.values())
        return cls(fmean(values), stdev(values) if len(values) > 1 else None, len(values))

    @property
    def significant(self) -> bool:
        return self.comparison is not None and self.comparison.significant


@dataclass
class Row:
    label: str
    cells: dict[str, Cell]  # by column; one that was not measured is absent

    @property
    def n(self) -> int:
        return max((cell.n for cell in self.cells.values()), default=0)


@dataclass
class Table:
    title: str
    caption: str
    columns: dict[str, str]  # key: heading
    rows: list[Row]
    headline: str | None = None  # the column whose p-values are printed
    against: str | None = None  # the row that the others are tested against, if not the best
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def metric_heading(metric: str) -> str:
    """`map@10` is MAP@10, and `macro_f1` is Macro F1."""
    name, at, cutoff = metric.replace("non_", "non-").partition("@")
    words = ACRONYMS.get(name) or " ".join(ACRONYMS.get(word, word) for word in name.split("_"))
    return words[:1].upper() + words[1:] + at + cutoff


def study_table(study: Study, against: str | None = None) -> Table:
    """Models down, metrics across."""
    labels, columns = [variant.label for variant in study.variants], {}
    for metric in study.metrics:
        scores = {row: v.scores(study.part, metric) for row, v in enumerate(study.variants)}
        columns[metric] = _column(scores, labels, against)
    return Table(
        title=study.data,
        caption=_caption(f"{PARTS[study.part]} results on {study.data}", study),
        columns={metric: metric_heading(metric) for metric in study.metrics},
        rows=_rows(labels, columns),
        against=against,
        headline=study.headline,
        notes=[*_test_notes(study, columns[study.headline]), *_run_notes(study)],
        findings=_findings(study),
    )


def overview_tables(studies: list[Study], against: str | None = None) -> Iterator[Table]:
    """Models down, data sets across, wherever several data sets share a protocol."""
    for group in group_by(studies, lambda study: [study.task, study.protocol, study.headline]):
        if len(group) < 2 or len({study.data for study in group}) < len(group):
            continue
        part, metric = group[0].part, group[0].headline
        labels = list(dict.fromkeys(v.label for study in group for v in study.variants))
        columns = {
            study.data: _column(
                {labels.index(v.label): v.scores(part, metric) for v in study.variants},
                labels,
                against,
            )
            for study in group
        }
        unlike = ", ".join(study.data for study in group if not study.is_like_for_like)
        yield Table(
            title=f"{metric_heading(metric)} on {len(group)} data sets",
            caption=_caption(f"{PARTS[part]} {metric_heading(metric)} by data set", group[0]),
            columns={study.data: study.data for study in group},
            rows=_rows(labels, columns),
            against=against,
            notes=[_sentence(UNLIKE_SPLITS, unlike)] if unlike else [],
            findings=[
                Finding(text=f"{study.data}: {finding.text}", alarming=True)
                for study in group
                for finding in _findings(study)
                if finding.alarming
            ],
        )


def _caption(subject: str, study: Study) -> str:
    return _sentence(subject, describe({k: v for k, v in study.protocol.items() if v is not None}))


def _column(
    scores: Mapping[int, Scores], labels: list[str], against: str | None
) -> dict[int, Cell]:
    """Each row's cell, tested against the row labelled `against`, or else against the best."""
    cells = {row: Cell.of(each) for row, each in scores.items() if each}
    if not cells:
        return cells
    best = max(cells, key=lambda row: cells[row].mean)
    for cell in cells.values():
        cell.best = math.isclose(cell.mean, cells[best].mean, abs_tol=1e-12)
    if against is None:
        reference, others = best, [row for row, cell in cells.items() if not cell.best]
    elif named := [row for row in cells if labels[row] == against]:
        reference, others = named[0], [row for row in cells if row != named[0]]
    else:
        return cells
    comparisons = compare(scores[reference], [scores[row] for row in others])
    for row, comparison in zip(others, comparisons, strict=True):
        cells[row].comparison = comparison
    return cells


def _rows(labels: list[str], columns: Mapping[str, Mapping[int, Cell]]) -> list[Row]:
    return [
        Row(label, {key: column[row] for key, column in columns.items() if row in column})
        for row, label in enumerate(labels)
    ]


def _test_notes(study: Study, column: Mapping[int, Cell]) -> Iterator[str]:
    """Say what the tests can and cannot show."""
    comparisons = [cell.comparison for cell in column.values() if cell.comparison]
    units = {comparison.unit for comparison in comparisons if comparison.p is not None}
    if "splits" in units:
        yield "Tests pair runs by split. Splits of one data set overlap, so p errs on the low side."
    if "seeds" in units:
        yield "Tests that pair by seed, on one split, measure training noise and not that of data."
    if any(comparison.pairs < FEWEST_PAIRS for comparison in comparisons):
        yield f"Too few pairs: a test needs {FEWEST_PAIRS} splits or seeds that both rows share."
    if any(each.p is None and each.pairs >= FEWEST_PAIRS for each in comparisons):
        yield "No variation: every pair differs by the same amount, which is one observation."
    if not study.is_like_for_like:
        yield f"{UNLIKE_SPLITS}."


def _run_notes(study: Study) -> Iterator[str]:
    for variants in group_by(study.variants, lambda variant: variant.model):
        chosen = max(variants, key=lambda variant: variant.mean("val", study.headline))
        if len(variants) > 1 and chosen.scores("val", study.headline):
            yield f"Validation chooses {chosen.label} among that model's rows: quote this one."
    said = [(FOLDERS.sub("", note), run.model) for run in study.runs for note in run.notes]
    # Notes that differ only in their numbers are said once.
    for alike in group_by(said, lambda pair: re.sub(r"\d[\d.,]*", "#", pair[0])):
        notes, models = (list(dict.fromkeys(column)) for column in zip(*alike, strict=True))
        whose = "" if set(models) == {run.model for run in study.runs} else f"{', '.join(models)}: "
        yield _sentence(whose + notes[0], "in one run; others differ" if len(notes) > 1 else "")


def _sentence(text: str, aside: str) -> str:
    return text.removesuffix(".") + (f" ({aside})." if aside else ".")


def _findings(study: Study) -> list[Finding]:
    """Each check once, by its worst split, with the alarming ones first."""
    every = [finding for run in study.runs for finding in run.audit]
    worst = []
    for repeats in group_by(every, lambda finding: finding.name or finding.text):
        finding = max(repeats, key=lambda each: (each.alarming, each.value or 0))
        aside = "the highest of the splits" if len({each.text for each in repeats}) > 1 else ""
        worst.append(finding.model_copy(update={"text": _sentence(finding.text, aside)}))
    return sorted(worst, key=lambda finding: not finding.alarming)
