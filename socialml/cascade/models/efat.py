"""EFAT. Yang, Bao and Li, "基于图注意力网络的信息级联外源因素建模研究" (external factors in
information cascades, by graph attention), Journal of Chinese Information Processing, 2022.

Equation numbers are the paper's.
"""

from functools import cached_property
from typing import Any

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from socialml.cascade.batch import Batch
from socialml.cascade.cascades import Cascades
from socialml.cascade.data import CascadeData
from socialml.cascade.layers.neighbours import earlier_neighbours
from socialml.cascade.layers.recurrence import run_lstm
from socialml.cascade.neural import NeuralCascadeModel, user_embedding
from socialml.core.model import Dropout
from socialml.graph.attention import Engine, GraphAttention
from socialml.graph.sparse import Graph
from socialml.nn.elu import elu


class EFAT(NeuralCascadeModel):
    graph_use = "optional"
    log_lambda: Tensor

    def __init__(
        self,
        *,
        width: PositiveInt,
        heads: PositiveInt,
        gat_engine: Engine,
        external_factors: bool,
        window: PositiveFloat | None,
        slices: PositiveInt,
        kernel_sizes: list[PositiveInt],
        dropout: Dropout,
        **shared: Any,
    ) -> None:
        super().__init__(**shared)
        self.window, self.slices = window, slices
        self.embedding = user_embedding(self.users, width)
        self.attention = GraphAttention(width, width, heads, gat_engine)
        self.lstm = nn.LSTM(width, width)
        self.external = ExternalFactors(kernel_sizes, width) if external_factors else None
        self.gamma = nn.Parameter(torch.ones(2), requires_grad=external_factors)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(width, self.candidates)

    def learn(self, train: Cascades, data: CascadeData) -> None:
        if self.external is None:
            return
        # A window that spans three gaps in four usually holds more than the last event.
        window = self.window or train.typical_gap(0.75) * self.slices
        if self.window is None:
            self.notes.append(f"EFAT's window, chosen from the training gaps: {window:.4g}")
        self.keep_json("slice_seconds", window / self.slices)
        factors = influence_factors(train, self.graph, self.candidates)
        self.keep("log_lambda", np.log(factors, dtype=np.float32))
        self.output.bias.data -= self.log_lambda  # so that, with λ, training starts at popularity

    def check_state(self) -> None:
        super().check_state()
        if self.external is not None:
            self.check_seconds("slice_seconds")
            self.check_shape("log_lambda", self.candidates)

    @cached_property
    def slice_width(self) -> float:
        return self.kept_json("slice_seconds")

    def encode(self, batch: Batch) -> Tensor:
        around = self.neighbourhood(batch)
        x = self.embedding(batch.tensor(around.sources))
        x = elu(self.attention(x, around))  # (1) to (5)
        h_s = batch.at_queries(run_lstm(self.lstm, self.dropout(x), batch))  # (6) to (11)
        if self.external is None:
            return self.dropout(h_s)
        counts = slice_counts(batch.cascades, self.slice_width, self.slices)
        # Most windows hold the same few counts, so each distinct one is encoded once.
        distinct, which = np.unique(counts[batch.queries], axis=0, return_inverse=True)
        h_e = self.external(batch.tensor(np.log1p(distinct))).index_select(0, batch.tensor(which))
        return self.dropout(self.gamma[0] * h_s + self.gamma[1] * h_e)  # (15)

    def output_bias(self) -> Tensor:
        """(16): multiplying a softmax by λ and renormalising adds log λ to its logits."""
        return self.output.bias if self.external is None else self.output.bias + self.log_lambda


class ExternalFactors(nn.Module):
    """Convolutions find peaks and troughs in a cascade's recent activity; attention pools them."""

    def __init__(self, kernel_sizes: list[int], width: int) -> None:
        super().__init__()
        filters = -(-width // len(kernel_sizes))
        self.width = width
        self.convolutions = nn.ModuleList(
            nn.Conv1d(1, filters, size, padding="same") for size in kernel_sizes
        )
        self.score = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1, False))

    def forward(self, counts: Tensor) -> Tensor:
        """[queries, slices] → [queries, width]"""
        c = torch.cat([_convolve(layer, counts) for layer in self.convolutions], 2)
        c = c[..., : self.width].tanh()
        beta = self.score(c).softmax(1)  # (12), (13)
        return (beta * c).sum(1)  # (14)


def _convolve(layer: Any, counts: Tensor) -> Tensor:
    """[queries, slices, filters] as one product: `layer` would plan anew for each batch's shape."""
    size = layer.weight.shape[2]
    windows = nn.functional.pad(counts, ((size - 1) // 2, size // 2)).unfold(1, size, 1)
    return nn.functional.linear(windows, layer.weight[:, 0], layer.bias)


def slice_counts(cascades: Cascades, slice_seconds: float, slices: int) -> np.ndarray:
    """[events, slices] counts in each slice, oldest first, of the window that ends there."""
    edges = cascades.times[:, None] - slice_seconds * np.arange(slices, 0, -1)
    up_to = np.concatenate(
        [np.searchsorted(cascades.times[span], edges[span], "right") for span in cascades.spans()]
    )
    # The last slice ends by position, not by time: a later event may carry the same time.
    return np.diff(up_to, append=cascades.position[:, None] + 1)


def influence_factors(train: Cascades, graph: Graph, candidates: int) -> np.ndarray:
    """λ: a user's cascades over those joined with no earlier neighbour in them, each plus one."""
    starts, _ = earlier_neighbours(train, graph)
    joined = np.bincount(train.users, minlength=candidates)
    unprompted = np.bincount(train.users[np.diff(starts) == 0], minlength=candidates)
    return (joined + 1) / (unprompted + 1)
