"""A sweep's jobs mostly differ in values, so each choice of YAML files is composed once."""

import re
from copy import deepcopy
from functools import lru_cache
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import MISSING, DictConfig

from socialml.config.hydra_private import record_overrides, set_values

_VALUE = re.compile(r"[+~]*((model|data|trainer)\.[^@=]+|seed)(=|$)")


class SweepLoader:
    """Stands in for Hydra's config loader, whose composing outlasts a small job."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader
        self.composed: dict[tuple[str, ...], DictConfig] = {}

    def load_sweep_config(self, master: DictConfig, overrides: list[str]) -> DictConfig:
        files = tuple(line for line in overrides if not _VALUE.match(line))
        if any(re.match(r"[+~]*(model|data|trainer)=\{|[+~]*hydra\.", line) for line in files):
            return self.loader.load_sweep_config(master, overrides)  # then their order matters
        if files not in self.composed:
            self.composed[files] = config = self.loader.load_sweep_config(master, list(files))
            # Hydra copies each job's config several times, and no job reads these.
            config.hydra.sweeper = config.hydra.help = config.hydra.hydra_help = MISSING
        config = deepcopy(self.composed[files])
        set_values(config, [_parsed(line) for line in overrides if line not in files])
        record_overrides(config, list(map(_parsed, overrides)))
        return config

    def __reduce__(self) -> tuple[Any, ...]:
        return SweepLoader, (self.loader,)  # a launcher sends it along with every job


@lru_cache(maxsize=1024)
def _parsed(override: str) -> Override:
    return OverridesParser.create().parse_override(override)
