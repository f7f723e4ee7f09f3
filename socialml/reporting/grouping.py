"""Decide which runs may be compared, and which are repeats of one another."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, TypeVar

from socialml.reporting.runs import Run
from socialml.reporting.statistics import Scores

Item = TypeVar("Item")

# These counts describe the data set and not the split: they tell two files of a user apart.
DATA_SIZES = ("users", "nodes", "edges", "claims")


@dataclass
class Variant:
    """One model with one choice of settings, repeated over seeds and splits: a table's row."""

    runs: list[Run]
    swept: dict[str, Any]  # the settings that set it apart from this model's other variants

    @property
    def model(self) -> str:
        return self.runs[0].model

    @property
    def label(self) -> str:
        return labelled(self.model, self.swept)

    def scores(self, part: str, metric: str) -> Scores:
        scores = {(run.fingerprint, run.seed): run.score(part, metric) for run in self.runs}
        return {key: score for key, score in scores.items() if score is not None}

    def mean(self, part: str, metric: str) -> float:
        scores = self.scores(part, metric)
        return fmean(scores.values()) if scores else float("-inf")


@dataclass
class Study:
    """All runs on one data set under one protocol."""

    runs: list[Run]
    part: str  # "test" or "val"
    version: str = ""  # set where the same settings met different data
    file: str = ""  # set where the report covers several of the user's files

    @property
    def task(self) -> str:
        return self.runs[0].task

    @property
    def data(self) -> str:
        return self.file or self.runs[0].data

    @property
    def protocol(self) -> dict[str, Any]:
        return self.runs[0].protocol | ({"fingerprint": self.version} if self.version else {})

    @cached_property
    def metrics(self) -> list[str]:
        names = (name for run in self.runs for name in run.metrics.get(self.part, {}))
        return [name for name in dict.fromkeys(names) if name != "loss"]

    @cached_property
    def headline(self) -> str:
        """The metric that validation watched."""
        monitored = (self.runs[0].monitor or "").removeprefix("val/")
        return monitored if monitored in self.metrics else self.metrics[0]

    @cached_property
    def variants(self) -> list[Variant]:
        """Best first."""
        variants = []
        for runs in group_by(self.runs, lambda run: run.model):
            swept = varying([run.parameters for run in runs])
            for repeats in group_by(runs, lambda run: run.parameters):
                parameters = repeats[0].parameters
                variants.append(Variant(repeats, {name: parameters.get(name) for name in swept}))
        return sorted(variants, key=lambda variant: -variant.mean(self.part, self.headline))

    @property
    def is_like_for_like(self) -> bool:
        """Whether every row was run on the same splits."""
        return len({frozenset(run.fingerprint for run in v.runs) for v in self.variants}) == 1


def studies(runs: Iterable[Run], part: str) -> list[Study]:
    def setting(run: Run) -> list[Any]:
        return [run.task, run.data, run.protocol, [run.counts.get(size) for size in DATA_SIZES]]

    scored = (run for run in runs if run.metrics.get(part, {}).keys() - {"loss"})
    found = [study for group in group_by(scored, setting) for study in _by_version(group, part)]
    for namesakes in group_by(found, lambda study: study.data):
        if len({study.runs[0].file for study in namesakes}) > 1:
            for study in namesakes:
                study.file = study.runs[0].file
    return sorted(found, key=lambda study: (study.task, study.data, describe(study.protocol)))


def _by_version(runs: list[Run], part: str) -> Iterator[Study]:
    """One fold with two fingerprints means that the data changed between the runs."""
    replicates = group_by(runs, lambda run: run.replicate)
    if all(len({run.fingerprint for run in replicate}) == 1 for replicate in replicates):
        yield Study(runs, part)
        return
    versions = group_by(runs, lambda run: run.fingerprint)
    yield from (Study(version, part, version[0].fingerprint[:12]) for version in versions)


def group_by(items: Iterable[Item], key: Callable[[Item], Any]) -> list[list[Item]]:
    """Group by a key that may hold lists and dictionaries, in order of first appearance."""
    groups = defaultdict(list)
    for item in items:
        groups[json.dumps(key(item), sort_keys=True)].append(item)
    return list(groups.values())


def varying(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The names whose value is not the same throughout."""
    names = dict.fromkeys(name for each in settings for name in each)
    return [name for name in names if any(s.get(name) != settings[0].get(name) for s in settings)]


def describe(settings: Mapping[str, Any]) -> str:
    """Settings as one would type them: `heads=4, split=random`."""
    return ", ".join(f"{name.removeprefix('model.')}={spell(v)}" for name, v in settings.items())


def labelled(name: str, settings: Mapping[str, Any]) -> str:
    return f"{name} ({describe(settings)})" if settings else name


def spell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
