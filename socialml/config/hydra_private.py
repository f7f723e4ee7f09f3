"""What composing uses of Hydra without a public interface. A test fails if an upgrade breaks it."""

from collections import defaultdict
from copy import deepcopy
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl, get_overrides_dirname
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig
from omegaconf.base import Metadata


def set_values(config: DictConfig, overrides: list[Override]) -> None:
    ConfigLoaderImpl._apply_overrides_to_config(overrides, config)


def record_overrides(config: DictConfig, overrides: list[Override]) -> None:
    """In the `hydra` node, as those of the task."""
    job = config.hydra.job
    config.hydra.overrides.task = [override.input_line for override in overrides]
    job.override_dirname = get_overrides_dirname(overrides, **job.config.override_dirname)


def copy_configs_quickly() -> None:
    """Hydra copies a job's config five times, and most of that is each node's metadata."""
    Metadata.__deepcopy__ = _copied  # type: ignore[attr-defined]


def _copied(metadata: Metadata, memo: dict[int, Any]) -> Metadata:
    """Its other fields are types, keys and truth values."""
    twin, cached = object.__new__(type(metadata)), metadata.resolver_cache
    vars(twin).update(vars(metadata), flags=dict(metadata.flags or {}))
    twin.resolver_cache = deepcopy(cached, memo) if cached else defaultdict(dict)
    return twin
