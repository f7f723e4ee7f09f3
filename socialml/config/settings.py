"""Settings by name: those typed on the command line, and those that a data set gives a model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from socialml.config import catalog
from socialml.config.job import Choice
from socialml.config.other_tasks import tasks_of
from socialml.core.errors import InputError, did_you_mean

# Every model takes these, whether or not its YAML states them.
INHERITED = {"batch_size", "learning_rate", "weight_decay", "max_epochs", "patience"}


def check_typed(choice: Choice, typed: Iterable[str]) -> None:
    """Refuse at once what none of our classes takes. The rest is checked against the class."""
    group = choice.group
    typed = [key for key in typed if key.startswith(f"{group}.")]
    if not (choice.is_ours and typed):
        return
    alike = [keys for keys in catalog.entries(group).values() if choice.task in tasks_of(keys)]
    known = {f"{group}.{key}" for keys in alike for key in _dotted(keys)} | {f"{group}.name"}
    known |= {f"model.{key}" for key in INHERITED}
    for key in typed:
        parent, _, last = key.rpartition(".")
        siblings = {
            each.removeprefix(f"{parent}.") for each in known if each.startswith(parent + ".")
        }
        is_listed = siblings and not key.startswith(("data.model_settings", "data.files"))
        if is_listed and key not in known:
            own = siblings if parent != group else choice.settings.keys() - {last}
            raise InputError(f"there is no setting {key}.{did_you_mean(last, own)}")


def _dotted(keys: Mapping[str, Any]) -> Iterator[str]:
    for key, value in keys.items():
        yield key
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _dotted(value))


def give_model_settings(
    model: DictConfig, name: str, offered: Any, typed: set[str], outside: Sequence[Path]
) -> None:
    """Apply a data set's `model_settings`, {model: {setting: value}}, to the chosen model.

    A model also gets those of the models that it extends, unless a nearer YAML, an experiment or
    the command line has set the same one.
    """
    if outside and isinstance(offered, dict):
        offered = {k: v for k, v in offered.items() if not _for_a_namesake(k, v, outside)}
    _check_offered(offered, outside)
    files = catalog.lineage("model", name, outside)
    given: dict[str, Any] = {}
    for each, keys in files.items():
        given = {key: value for key, value in given.items() if key not in keys}
        given |= offered.get(each, {})
    if not given:
        return
    composed: Any = OmegaConf.to_container(model)
    as_written: Any = OmegaConf.to_container(OmegaConf.create(catalog.merged(files)))
    for key, value in given.items():
        if f"model.{key}" not in typed and composed.get(key) == as_written.get(key):
            OmegaConf.update(model, key, value, merge=False, force_add=True)


def _for_a_namesake(name: str, settings: Any, outside: Sequence[Path]) -> bool:
    """Whether we tuned these for our model of a name that the user has given to another class."""
    ours, chosen = (catalog.entries("model", folders).get(name, {}) for folders in ((), outside))
    return ours.get("_target_") != chosen.get("_target_") and any(
        settings == (keys.get("model_settings") or {}).get(name)
        for keys in catalog.entries("data").values()
    )


def _check_offered(offered: Any, outside: Sequence[Path]) -> None:
    if not isinstance(offered, dict) or not all(isinstance(v, dict) for v in offered.values()):
        raise InputError("data.model_settings should look like {efat: {heads: 4}}")
    models = catalog.entries("model", outside) if offered else {}
    for name, settings in offered.items():
        if name not in models:
            hint = did_you_mean(name, models)
            raise InputError(f"data.model_settings: there is no model {name}.{hint}")
        unknown = settings.keys() - models[name].keys() - INHERITED
        for key in sorted(unknown):
            hint = did_you_mean(key, models[name])
            raise InputError(f"data.model_settings: {name} has no setting {key}.{hint}")
