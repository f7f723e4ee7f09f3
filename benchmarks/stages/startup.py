"""Whole commands in fresh processes, from start to exit, beside importing Lightning."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Measured, Row, Target, command, python

REPEATS = 3
ALLOWED_SECONDS = 1.5  # beyond the import
HEURISTICS, SPLITS = ("cn", "jaccard", "aa", "pa", "ra"), 20


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        # In turns, so that both meet the same machine. The first run may compile kernels.
        imports, runs = [], []
        for repeat in range(REPEATS):
            imports.append(python("-c", "import pytorch_lightning"))
            where = f"hydra.run.dir={folder / str(repeat)}"
            runs.append(command("socialml.run", "model=cn", "data=usair", where))
        lightning, run = (min(tries, key=lambda each: each.seconds) for tries in (imports, runs))

        def row(name: str, found: Measured, limit: float | None = None) -> Row:
            ratio = found.seconds / lightning.seconds
            return Row(name, found.seconds, found.gigabytes, ratio, "the import", Target(limit))

        yield Row("`import pytorch_lightning`", lightning.seconds, lightning.gigabytes)
        yield row("`run model=cn data=usair`", run, lightning.seconds + ALLOWED_SECONDS)
        yield row("`predict` of its ten best new links", command("socialml.predict", folder / "0"))
        yield row("`report` of it", command("socialml.report", folder / "0"))
        yield row("`run --help`", command("socialml.run", "--help"))
        yield row("`python -m socialml`", command("socialml"))

        grid = f"model={','.join(HEURISTICS)}", "data=usair", f"data.split_seed=range({SPLITS})"
        sweep = command("socialml.run", "-m", *grid, f"hydra.sweep.dir={folder / 'sweep'}")
        jobs = len(HEURISTICS) * SPLITS
        yield row(f"A sweep of {jobs} heuristic jobs on `usair`", sweep)
        further = (sweep.seconds - run.seconds) / (jobs - 1)
        yield Row("Each further job of that sweep", further, target=Target(seconds=0.05))
