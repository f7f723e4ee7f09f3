"""Each feature through Python, the command and a sweep, at two sizes a factor of ten apart.

Each is timed in a fresh fork, with Lightning and socialml imported. A network trains for one
epoch, and a sweep's time is the mean of its two jobs.
"""

import pkgutil
import runpy
import sys
import tempfile
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

import socialml
from benchmarks.measure import Row, Target
from benchmarks.stages.features import FEATURES, Feature, Prediction
from benchmarks.stages.own_files import NEW
from benchmarks.stages.runs import ONE_EPOCH, forked, import_as_a_run_does

Seconds = dict[str, dict[str, float]]  # by what was done, and through which interface


def rows(models: Sequence[str] = ()) -> Iterator[Row]:
    import_as_a_run_does()
    _import_the_package()
    for feature in FEATURES:
        if models and feature.model not in models:
            continue
        small, large = (_seconds(feature, feature.count // each) for each in (10, 1))
        for deed, times in large.items():
            name = f"`{feature.model}`, {deed or f'{feature.count:,} {feature.unit}'}"
            for interface, seconds in times.items():
                ratio, target = seconds / small[deed][interface], Target(max_ratio=12)
                yield Row(name, seconds, None, ratio, "a tenth's time", target, interface)


def _import_the_package() -> None:
    """Or its lazy imports would be a fixed cost, which flatters the ratio of the two sizes."""
    for found in pkgutil.walk_packages(socialml.__path__, "socialml."):
        if found.name.count(".") > 1:  # The others are commands.
            import_module(found.name)


def _seconds(feature: Feature, count: int) -> Seconds:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        given = [*forked(feature.write, folder, count).value, *feature.overrides, *ONE_EPOCH]
        job, run = [f"model={feature.model}", *given], folder / "run"
        if count < feature.count:
            forked(_warm_up, feature, given, folder)
        sweep = _command("run", "-m", *job, "seed=0,1", f"hydra.sweep.dir={folder / 'sweep'}")
        found = {
            "": {
                "Python": forked(_train, feature.model, given, run).seconds,
                "Command": _command("run", *job, f"hydra.run.dir={folder / 'command'}"),
                "A sweep's job": sweep / 2,
            }
        }
        for each in feature.predictions:
            words = [folder / NEW] * each.reads_new_rows + [f"--{name}" for name in each.options]
            found[each.name] = {
                "Python": forked(_predict, each, run, folder / NEW).seconds,
                "Command": _command("predict", run, *words),
            }
        if feature.evaluation:
            both, first = feature.evaluation, feature.evaluation.partition(",")[0]
            sweep = _command("evaluate", run, "-m", both, f"hydra.sweep.dir={folder / 'tests'}")
            found[f"`evaluate {first}`"] = {
                "Command": _command("evaluate", run, first, f"hydra.run.dir={folder / 'test'}"),
                "A sweep's job": sweep / 2,
            }
        return found


def _warm_up(feature: Feature, given: list[str], folder: Path) -> None:
    """Compiles the kernels."""
    _train(feature.model, given, folder / "first")
    for each in feature.predictions:
        _predict(each, folder / "first", folder / NEW)


def _train(model: str, given: list[str], folder: Path) -> None:
    data, *overrides = given
    socialml.train(model, data.removeprefix("data="), overrides, folder=folder)


def _predict(prediction: Prediction, run: Path, new: Path) -> None:
    socialml.load(run).predict(*[new] * prediction.reads_new_rows, **prediction.options)


def _command(name: str, *arguments: object) -> float:
    return forked(_run_module, name, [*map(str, arguments)]).seconds


def _run_module(name: str, arguments: list[str]) -> None:
    sys.argv[1:] = arguments
    runpy.run_module(f"socialml.{name}", run_name="__main__")
