"""SNIDSA. Wang, Chen and Li, "A Sequential Neural Information Diffusion Model with Structure
Attention", CIKM 2018.
"""

from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from socialml.cascade.batch import Batch
from socialml.cascade.layers.recurrence import scan
from socialml.cascade.neural import NeuralCascadeModel, user_embedding
from socialml.core.model import Dropout
from socialml.graph.attention import GraphAttention
from socialml.nn.elu import elu


class SNIDSA(NeuralCascadeModel):
    graph_use = "required"

    def __init__(
        self, *, embedding: PositiveInt, width: PositiveInt, dropout: Dropout, **shared: Any
    ) -> None:
        super().__init__(**shared)
        self.embedding = user_embedding(self.users, embedding)
        self.structure = GraphAttention(embedding, width, heads=1)
        self.gates = nn.Linear(embedding + width, 2 * width)
        self.to_cell = nn.Linear(2 * width, width)
        self.to_state = nn.Linear(2 * width, width)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(width, self.candidates)

    def encode(self, batch: Batch) -> Tensor:
        e = self.dropout(self.embedding(batch.users))
        x = e @ self.structure.weight[0].T
        around = self.neighbourhood(batch, self_loops=False)
        s = elu(self.structure(self.embedding(batch.tensor(around.sources)), around))
        f, r = self.gates(torch.cat([e, s], 1)).sigmoid().chunk(2, 1)
        joined = torch.cat([x, s], 1)
        c = scan(f, (1 - f) * self.to_cell(joined), batch)
        h = r * c.tanh() + (1 - r) * self.to_state(joined)
        return self.dropout(batch.at_queries(h))
