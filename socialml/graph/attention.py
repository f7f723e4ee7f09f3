"""Multi-head graph attention (Veličković et al., ICLR 2018), for just the nodes asked for.

The heads are averaged, so head h gives W_h Σ_j α_hij x_j. Summing the neighbours first and
transforming afterwards makes the cost follow the batch, not the graph.
"""

import os
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from socialml.core.errors import InputError
from socialml.core.ragged import ranges, starts_of
from socialml.core.transfer import to_device
from socialml.graph import attention_kernels as kernels
from socialml.graph.sparse import Graph
from socialml.nn.kernels import as_array
from socialml.nn.precision import products_in

Engine = Literal["torch", "dgl"]


class Neighbourhood(NamedTuple):
    """The part of a graph that attention at some nodes reads, numbered by place in `sources`."""

    sources: np.ndarray  # [sources] the graph's nodes, rising
    centres: np.ndarray  # [centres] the distinct nodes asked for
    starts: np.ndarray  # [centres + 1] into `neighbours`
    neighbours: np.ndarray  # [edges]
    asked: np.ndarray  # [nodes asked for] each one's place in `centres`

    @classmethod
    def of(
        cls, graph: Graph, nodes: np.ndarray, self_loops: bool = True, at_most: int | None = None
    ) -> "Neighbourhood":
        """A node with more than `at_most` edges gets that many of them, at random."""
        centres, asked = np.unique(nodes, return_inverse=True)
        degrees = graph.indptr[centres + 1] - graph.indptr[centres]
        counts, owners, picks = _pick(degrees + self_loops, at_most)
        neighbours, real = centres[owners], picks < degrees[owners]  # the last edge is the loop
        neighbours[real] = graph.indices[(graph.indptr[centres][owners] + picks)[real]]
        is_source = np.zeros(graph.nodes, bool)
        is_source[neighbours] = is_source[centres] = True
        sources, place = np.flatnonzero(is_source), np.empty(graph.nodes, np.int64)
        place[sources] = np.arange(len(sources))
        return cls(sources, place[centres], starts_of(counts), place[neighbours], asked)

    @property
    def owners(self) -> np.ndarray:
        """[edges] each edge's place in `centres`."""
        return np.repeat(np.arange(len(self.centres)), np.diff(self.starts))


def _pick(sizes: np.ndarray, at_most: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How many items each list gives, and each item's list and place: one from each equal part."""
    counts = np.minimum(sizes, at_most) if at_most else sizes
    owners, picks = np.repeat(np.arange(len(sizes)), counts), ranges(np.zeros_like(counts), counts)
    if at_most:
        within = torch.randint(2**31, (len(picks),)).numpy() % sizes[owners]
        picks = (picks * sizes[owners] + within) // counts[owners]
    return counts, owners, picks


class GraphAttention(nn.Module):
    def __init__(self, inputs: int, width: int, heads: int, engine: Engine = "torch") -> None:
        super().__init__()
        self.engine = engine
        self.weight = nn.Parameter(torch.randn(heads, width, inputs) * (heads / inputs) ** 0.5)
        self.to_neighbour = nn.Parameter(torch.randn(heads, width) / (heads * width) ** 0.5)
        self.to_self = nn.Parameter(torch.randn(heads, width) / (heads * width) ** 0.5)

    def forward(self, x: Tensor, around: Neighbourhood) -> Tensor:
        """x: [sources, inputs] → [nodes asked for, width]"""
        attend = self._attend_with_dgl if self.engine == "dgl" else self._attend
        return attend(x, around).index_select(0, to_device(around.asked, x.device))

    def _attend(self, x: Tensor, around: Neighbourhood) -> Tensor:
        # a·[W x_i ‖ W x_j] is a term for i plus a term for j, each linear in x.
        for_self = torch.einsum("hw,hwi->ih", self.to_self, self.weight)
        for_neighbour = torch.einsum("hw,hwi->ih", self.to_neighbour, self.weight)
        total = _CompiledSum.apply if x.device.type == "cpu" else weighted_sum
        with products_in(torch.float32, x.device):  # a sum over many neighbours needs the digits
            mixed = total(x.float(), for_self.float(), for_neighbour.float(), around)
        if np.diff(around.starts).max(initial=0) <= 1:  # as without a graph: all heads agree
            return mixed[:, 0] @ self.weight.mean(0).T
        return torch.einsum("nhi,hwi->nw", mixed, self.weight) / len(self.weight)

    def _attend_with_dgl(self, x: Tensor, around: Neighbourhood) -> Tensor:
        dgl = import_dgl()
        if x.device.type != "cpu":
            raise InputError("model.gat_engine=dgl runs on the CPU: add trainer.accelerator=cpu")
        block = dgl.create_block((around.neighbours, around.owners), len(x), len(around.centres))
        heads, width, inputs = self.weight.shape
        # A shell: the weights are this module's, so checkpoints suit either engine.
        with torch.device("meta"), torch.random.fork_rng(devices=[]):
            layer = dgl.nn.GATConv(inputs, width, heads, bias=False, allow_zero_in_degree=True)
        weights = {
            "fc.weight": self.weight.flatten(0, 1),
            "attn_l": self.to_neighbour[None],
            "attn_r": self.to_self[None],
        }
        features = x.float(), x.float().index_select(0, to_device(around.centres, x.device))
        with products_in(torch.float32, x.device):  # DGL has no half precision on the CPU
            return torch.func.functional_call(layer, weights, (block, features)).mean(1)


def import_dgl() -> Any:
    os.environ.setdefault("DGLBACKEND", "pytorch")  # or DGL writes a settings file and says so
    try:
        import dgl.nn
    except ImportError as error:
        raise InputError("model.gat_engine=dgl needs DGL: pip install dgl==1.1.3") from error
    return dgl


def weighted_sum(
    x: Tensor, for_self: Tensor, for_neighbour: Tensor, around: Neighbourhood
) -> Tensor:
    """Σ_j α_hij x_j as [centres, heads, inputs], on any device."""
    heads, edges = for_self.shape[1], len(around.neighbours)
    bags = (around.starts[:-1] + edges * np.arange(heads)[:, None]).ravel()  # a head and a centre
    centres, owners, neighbours = (
        to_device(array, x.device) for array in (around.centres, around.owners, around.neighbours)
    )
    own, other = x.index_select(0, centres) @ for_self, x @ for_neighbour
    logits = own.index_select(0, owners) + other.index_select(0, neighbours)
    logits = nn.functional.leaky_relu(logits, kernels.SLOPE)
    peak = torch.zeros_like(own).scatter_reduce(
        0, owners[:, None].expand_as(logits), logits.detach(), "amax", include_self=False
    )
    weights = (logits - peak.index_select(0, owners)).exp()
    weights = weights / torch.zeros_like(own).index_add(0, owners, weights).index_select(0, owners)
    sums = nn.functional.embedding_bag(
        neighbours.repeat(heads),
        x,
        to_device(bags, x.device),
        mode="sum",
        per_sample_weights=weights.T.flatten(),
    )
    return sums.unflatten(0, (heads, -1)).transpose(0, 1)


class _CompiledSum(torch.autograd.Function):
    """`weighted_sum` for the CPU: one pass over the edges, each way."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, for_self: Tensor, for_neighbour: Tensor, around: Neighbourhood
    ) -> Tensor:
        centres = torch.from_numpy(around.centres)
        own, other = x[centres] @ for_self, x @ for_neighbour
        inputs = as_array(x), own.numpy(), other.numpy()
        ctx.arrays = *inputs, around.starts, around.neighbours
        ctx.results = mixed, _ = kernels.forward(*ctx.arrays)
        ctx.save_for_backward(x, centres, for_self, for_neighbour)
        return torch.from_numpy(mixed)

    @staticmethod
    def backward(ctx: Any, d_mixed: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        x, centres, for_self, for_neighbour = ctx.saved_tensors
        (mixed, alpha), d_sums = ctx.results, as_array(d_mixed)
        mean_d_alpha = np.einsum("nhi,nhi->nh", d_sums, mixed)
        gradients = kernels.backward(*ctx.arrays, mean_d_alpha, alpha, d_sums)  # type: ignore[call-arg]
        d_x, d_own, d_other = map(torch.from_numpy, gradients)
        d_x.addmm_(d_other, for_neighbour.T).index_add_(0, centres, d_own @ for_self.T)
        return d_x, x[centres].T @ d_own, (d_other.T @ x).T, None
