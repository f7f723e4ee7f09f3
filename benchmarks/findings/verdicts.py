"""One rule for every claim of a paper: that one row is ahead of some others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchmarks.findings.committed import Place, extent, on_shared_splits, shown
from benchmarks.page import table
from socialml.reporting.grouping import Variant
from socialml.reporting.statistics import Estimate, compare

REPRODUCES, DOES_NOT, NOT_SHOWN, NOT_TESTED = "Reproduces", "Does not", "Not shown", "Not tested"


@dataclass(frozen=True)
class Claim:
    text: str
    places: Sequence[Place]
    metric: str
    row: str
    rivals: Sequence[str] = ()
    factor: float = 1.0  # by which the row is said to lead
    early: bool = False  # read at the first point of the early-detection curve
    lacking: str = ""  # why it cannot be put to the test


def verdict(leads: Sequence[Estimate]) -> str:
    """From the row's lead over each rival."""
    if any(lead.significant and lead.mean < 0 for lead in leads):
        return DOES_NOT
    return REPRODUCES if all(lead.significant for lead in leads) else NOT_SHOWN


def judged(claim: Claim, place: Place) -> tuple[str, str]:
    """The verdict and its evidence."""
    study = None if claim.lacking else place.study
    rows = {row.label: row for row in study.variants} if study else {}
    present = [name for name in claim.rivals if name in rows]
    if not study or claim.row not in rows or not present:
        return NOT_TESTED, claim.lacking or "No runs"

    own, *rivals = on_shared_splits([rows[name] for name in (claim.row, *present)])
    if claim.early:
        own, *rivals = (_early(row, claim.metric) for row in (own, *rivals))
    leads = compare_with(claim, own, rivals, study.panels[0].test_ratio)
    found, missing = verdict(leads), [f"`{name}`" for name in claim.rivals if name not in rows]
    best = max(rivals, key=lambda row: row.mean("test", claim.metric))
    ours, theirs = (shown(study, claim.metric, r.mean("test", claim.metric)) for r in (own, best))
    name = best.label.removeprefix(f"{own.model} (").removesuffix(")")
    evidence = f"{ours} against `{name}` {theirs}; {extent([own, *rivals])}"
    if missing:
        return NOT_SHOWN if found == REPRODUCES else found, f"{evidence}; no {', '.join(missing)}"
    return found, evidence


def compare_with(
    claim: Claim, own: Variant, rivals: Sequence[Variant], test_ratio: float | None
) -> list[Estimate]:
    raised = [
        {
            split: {seed: claim.factor * score for seed, score in seeds.items()}
            for split, seeds in rival.scores("test", claim.metric).items()
        }
        for rival in rivals
    ]
    gaps = compare(own.scores("test", claim.metric), raised, test_ratio)
    return [replace(gap, mean=-gap.mean) for gap in gaps]


def _early(row: Variant, metric: str) -> Variant:
    runs = [
        run.model_copy(update={"metrics": {"test": {metric: run.curves["early_detection"].y[0]}}})
        for run in row.runs
    ]
    return replace(row, runs=runs)


def markdown(claims: Sequence[Claim]) -> str:
    lines = []
    for claim in claims:
        for number, place in enumerate(claim.places):
            text = f"[{claim.text}](../{place.report})" if number == 0 and claim.text else ""
            lines.append([text, place.title, *judged(claim, place)])
    return table(["Claim", "Data", "Verdict", "Evidence"], lines)
