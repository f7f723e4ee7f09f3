"""All that we use of Lightning without a public interface. A test fails if an upgrade breaks it."""

from functools import cache

from lightning_fabric.utilities import registry
from pytorch_lightning import LightningModule, Trainer


def attached_trainer(model: LightningModule) -> Trainer | None:
    """`model.trainer` raises when there is none."""
    return model._trainer


@cache
def find_plugins_once() -> None:
    """Or each new Trainer would read every installed package's entry points."""
    registry.entry_points = cache(registry.entry_points)  # type: ignore[assignment]
