"""From a user's files, at the usual size and at ten times that: `cascade_ranker`, and `efat`.

Scale 1 is 20,000 users, 200,000 events and 200,000 friendships, all synthetic. The ranker's is a
whole run with the defaults, refit included; its prediction is the median for new prefixes of ten
users, once the run is loaded and has answered one. `efat` trains for one epoch: its times are the
command's own record, and its final evaluation ranks every user for every validation and test query.
"""

import json
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import socialml
from benchmarks.cascade import generate
from benchmarks.measure import NO_REFIT, Measured, Row, Target, command, in_child, timed
from socialml.engine.run_folder import RESULT, read_curves

TARGETS = {
    "reading": Target(max_ratio=12),
    "an epoch": Target(seconds=300, gigabytes=6, max_ratio=12),
    "final evaluation": Target(seconds=100),
}


def rows() -> Iterator[Row]:
    yield from ranker_rows()
    yield from efat_rows()


def ranker_rows() -> Iterator[Row]:
    _ranker(0.01)  # compiles the kernels
    (usual, _), (large, (first, *later)) = _ranker(1), _ranker(10)
    name, ratio = "cascade_ranker, 200,000 users", large.seconds / usual.seconds
    yield Row("cascade_ranker, 20,000 users: a whole run", usual.seconds, usual.gigabytes)
    target, versus = Target(seconds=600, gigabytes=6, max_ratio=12), "the time at scale 1"
    yield Row(f"{name}: a whole run", large.seconds, large.gigabytes, ratio, versus, target)
    yield Row(f"{name}: loading and a first prediction", first)
    yield Row(f"{name}: one prediction", statistics.median(later), target=Target(seconds=0.02))


def _ranker(scale: float) -> tuple[Measured, list[float]]:
    with tempfile.TemporaryDirectory() as name:
        overrides, run = generate.write(Path(name), scale), Path(name) / "run"
        whole = command("socialml.run", *overrides, "model=cascade_ranker", f"hydra.run.dir={run}")
        return whole, in_child(_predictions, run, Path(name) / "events.csv").value


def _predictions(run: Path, events: Path) -> list[float]:
    """The seconds of each. The first includes loading the run."""
    prefixes, loading = generate.new_prefixes(pd.read_csv(events), 21), timed(socialml.load, run)
    first, *later = (timed(loading.value.predict, prefix).seconds for prefix in prefixes)
    return [loading.seconds + first, *later]


def efat_rows() -> Iterator[Row]:
    _stages(0.01)  # compiles the kernels
    (usual, usual_peak), (large, large_peak) = _stages(1), _stages(10)
    for stage in usual:
        yield Row(f"efat, 20,000 users: {stage}", usual[stage], usual_peak)
    for stage, seconds in large.items():
        ratio, target = seconds / usual[stage], TARGETS.get(stage, Target())
        name = f"efat, 200,000 users: {stage}"
        yield Row(name, seconds, large_peak, ratio, "the time at scale 1", target)


def _stages(scale: float) -> tuple[dict[str, float], float | None]:
    with tempfile.TemporaryDirectory() as name:
        overrides, run = generate.write(Path(name), scale), Path(name) / "run"
        overrides += ["model=efat", "trainer.max_epochs=1", NO_REFIT, f"hydra.run.dir={run}"]
        whole = command("socialml.run", *overrides)
        recorded, [epoch] = json.loads((run / RESULT).read_text())["seconds"], read_curves(run)
    return {
        "reading": recorded["prepare"],
        "an epoch": epoch["seconds"],
        "final evaluation": recorded["test"],
        "whole command": whole.seconds,
    }, whole.gigabytes
