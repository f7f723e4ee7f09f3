"""One-epoch runs of a model on generated files, each in a fresh fork with an empty feature cache.

The forks come from a process that has imported Lightning, which would otherwise take most of the
time; `stages.startup` has that cost. Kernels are compiled beforehand, by a run that is not timed.
"""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

import socialml
from benchmarks.cascade import generate as cascades
from benchmarks.link import generate as links
from benchmarks.measure import NO_REFIT, Measured, in_child
from benchmarks.rumor import generate as claims
from socialml.config import catalog
from socialml.engine.startup import import_for_good

INPUTS = {  # each task's generator, with what it makes at scale 1
    "cascade": (cascades, cascades.USERS * cascades.EVENTS_PER_USER, "events"),
    "link": (links, links.NODES * links.LINKS_PER_NODE, "links"),
    "rumor": (claims, claims.CLAIMS * claims.POSTS_PER_CLAIM, "posts"),
}
SMALL, USUAL = 0.01, 0.1  # the scales of the untimed run and of the timed one
# An epoch of these classifies two images for each link.
SMALLER = dict.fromkeys(["densenet_lp", "densenet_lp_cross"], (0.002, 0.01))
ONE_EPOCH = ["trainer.max_epochs=1", "trainer.accelerator=cpu", NO_REFIT]


@dataclass(frozen=True)
class Run:
    model: str
    size: str
    data: str
    overrides: list[str]
    folder: Path
    queries: list[Path]  # all different, so that none is answered from a cache

    def train(self) -> None:
        socialml.train(self.model, self.data, self.overrides, folder=self.folder)


@contextmanager
def warmed_up(model: str, queries: int = 1) -> Iterator[Run]:
    """The run to time, with its files written and its kernels compiled."""
    import_as_a_run_does()
    generate, count, unit = INPUTS[catalog.entries("model")[model]["task"]]
    small, usual = SMALLER.get(model, (SMALL, USUAL))
    with tempfile.TemporaryDirectory() as temporary:

        def written(name: str, scale: float, seed: int = 0) -> Run:
            folder = Path(temporary, name)
            data, *overrides = forked(generate.write, folder, scale, seed).value
            return Run(
                model,
                size=f"{count * scale:,.0f} {unit}",
                data=data.removeprefix("data="),
                overrides=overrides + ONE_EPOCH,
                folder=folder / "run",
                queries=[generate.query(folder)],
            )

        small_runs = [written(f"small-{seed}", small, seed) for seed in range(queries)]
        forked(_warm_up, small_runs[0])
        yield replace(written("usual", usual), queries=[run.queries[0] for run in small_runs])


def import_as_a_run_does() -> None:
    import_for_good("socialml.engine.training")
    torch.optim.SGD([torch.zeros(1)])  # the first optimiser imports much more of torch


def forked(work: Callable[..., Any], *arguments: Any) -> Measured:
    return in_child(_quietly, work, *arguments, start="fork")


def _warm_up(run: Run) -> None:
    run.train()
    socialml.load(run.folder).predict(run.queries[0])


def _quietly(work: Callable[..., Any], *arguments: Any) -> Any:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    with tempfile.TemporaryDirectory() as os.environ["SOCIALML_CACHE"]:
        return work(*arguments)
