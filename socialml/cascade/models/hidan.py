"""HiDAN. Wang and Li, "Hierarchical Diffusion Attention Network", IJCAI 2019."""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from socialml.cascade.batch import Batch
from socialml.cascade.cascades import Cascades
from socialml.cascade.data import CascadeData
from socialml.cascade.neural import NeuralCascadeModel, user_embedding
from socialml.core.model import Dropout
from socialml.nn.elu import ELU

_ABSENT = -6e4  # finite in float16 too, so that a user with nobody before them gets zeros


class HiDAN(NeuralCascadeModel):
    def __init__(
        self,
        *,
        embedding: PositiveInt,
        width: PositiveInt,
        span: PositiveInt,
        time_bins: PositiveInt,
        bin_width: PositiveFloat | None,
        dropout: Dropout,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.span, self.time_bins, self.bin_width = span, time_bins, bin_width
        self.embedding = user_embedding(self.users, embedding)
        self.to_x = nn.Sequential(nn.Linear(embedding, width), ELU())
        self.as_target = nn.Linear(width, width, bias=False)
        self.as_source = nn.Linear(width, width, bias=False)
        self.gate_x = nn.Linear(width, width)
        self.gate_d = nn.Linear(width, width, bias=False)
        self.decay = nn.Parameter(torch.zeros(time_bins, width))
        self.features = nn.Sequential(nn.Linear(width, width), ELU())
        self.influence = nn.Parameter(torch.randn(width) / width**0.5)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(width, self.candidates)

    def learn(self, train: Cascades, data: CascadeData) -> None:
        self.keep_json("bin_seconds", self.bin_width or train.typical_gap())

    def check_state(self) -> None:
        super().check_state()
        self.check_seconds("bin_seconds")

    @cached_property
    def _bin_seconds(self) -> float:
        return self.kept_json("bin_seconds")

    def encode(self, batch: Batch) -> Tensor:
        latest, exists = batch.latest(self.span)  # [queries, span], newest first
        present = batch.tensor(exists)
        x = self.dropout(self.to_x(self.embedding(batch.users)))
        per_event = [x, self.as_target(x) / x.shape[1] ** 0.5, self.as_source(x), self.gate_x(x)]
        x, target, source, gate_x = (
            nn.functional.embedding(batch.tensor(latest), e) for e in per_event
        )

        # User level: each user attends to those before them, and a gate mixes the two.
        earlier = present[:, None, :].expand(-1, self.span, -1).triu(1)
        dependence = (target @ source.mT).masked_fill(~earlier, _ABSENT).softmax(2) * earlier
        d = dependence @ x
        y = torch.lerp(d, x, (gate_x + self.gate_d(d)).sigmoid())

        # Cascade level: a user's influence depends on how long ago they joined.
        times = batch.cascades.times
        ages = (times[batch.queries, None] - times[latest]) / self._bin_seconds
        bins = batch.tensor(np.minimum(np.ceil(ages), self.time_bins - 1).astype(np.int64))
        decayed = nn.functional.embedding(bins, self.decay.sigmoid() * self.influence)
        beta = (self.features(y) * decayed).sum(2).masked_fill(~present, _ABSENT).softmax(1)
        return self.dropout((beta[..., None] * y).sum(1))
