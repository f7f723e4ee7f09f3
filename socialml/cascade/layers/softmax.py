"""The output layer: logits for all users, and cross-entropy over them or over a sample."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from socialml.cascade.batch import Batch, rows_at_once
from socialml.nn.precision import fast_dtype, products_in

PRODUCT_ROWS = 128  # with fewer, a product waits for memory to deliver the output layer
_FEW_ROWS = 32  # below this, oneDNN gains nothing
_TILE = 4096  # candidates


@torch.no_grad()
def logit_blocks(states: Tensor, weight: Tensor, bias: Tensor) -> Iterator[Tensor]:
    """[rows, candidates] in float32, for ranking. Later blocks overwrite earlier ones."""
    block_rows = rows_at_once(len(weight), states.device)
    parts = states.float().split(max(PRODUCT_ROWS, block_rows))
    weight, bias = weight.float(), bias.float()
    memory = weight.new_empty(len(parts[0]), len(weight))  # once: fresh pages cost as much as this
    for x in parts:
        out = memory[: len(x)]
        if x.is_cpu and len(x) >= _FEW_ROWS:
            product = tile_product(x)
            for start in range(0, len(weight), _TILE):
                tile = slice(start, start + _TILE)
                out[:, tile] = product(weight[tile], bias[tile])
        else:
            torch.addmm(bias, x, weight.T, out=out)
        yield from out.split(block_rows)


def tile_product(states: Tensor) -> Callable[[Tensor, Tensor], Tensor]:
    """From some candidates' weights and biases to their logits, on the CPU and in float32."""
    if len(states) >= _FEW_ROWS and torch.backends.mkldnn.is_available():
        # On AMD processors, oneDNN is twice as fast as torch's usual library, within the cache.
        states = states.to_mkldnn()

    def product(weight: Tensor, bias: Tensor) -> Tensor:
        with products_in(torch.float32, weight.device):
            return nn.functional.linear(states, weight, bias).to_dense()

    return product


class Sample(NamedTuple):
    """Candidates that stand in for all (Jean, Cho, Memisevic and Bengio, ACL 2015)."""

    candidates: np.ndarray  # [sampled] rising
    log_chance: np.ndarray  # [sampled] of being here; less this, exp(logits) sums as over all
    batch: Batch  # with users numbered by their place in `candidates`


class Sampler:
    """Takes a batch's own users, and draws others by a flattened popularity."""

    def __init__(self, joins: np.ndarray, draws: int) -> None:
        weights = (joins + 1.0) ** 0.75
        self.draws, self.shares = draws, weights / weights.sum()
        self.bounds = np.cumsum(self.shares)[:-1]

    def __call__(self, batch: Batch) -> Sample:
        drawn = np.searchsorted(self.bounds, torch.rand(self.draws, dtype=torch.float64).numpy())
        certain = np.union1d(batch.cascades.users, batch.next_users)
        others = np.setdiff1d(drawn, certain)
        candidates = np.union1d(certain, others)
        log_chance = np.zeros(len(candidates))
        missed = self.draws * np.log1p(-self.shares[others])
        log_chance[np.searchsorted(candidates, others)] = np.log(-np.expm1(missed))
        cascades = replace(batch.cascades, users=np.searchsorted(candidates, batch.cascades.users))
        answers = np.searchsorted(candidates, batch.next_users)
        return Sample(candidates, log_chance, replace(batch, cascades=cascades, answers=answers))


class CrossEntropy(torch.autograd.Function):
    """The sum over queries of cross-entropy times the query's `share`.

    A block's gradient is its softmax less the one-hot target, so it is taken at once, while the
    block is in cache, and no [queries, users] matrix is ever stored.
    """

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, bias: Tensor, share: Tensor, batch: Batch
    ) -> Tensor:
        dtype, queries = fast_dtype(states.device), len(states)
        x, w, b = states.to(dtype), weight.to(dtype), bias.to(dtype)
        shared_x, shares = (states * share[:, None]).to(dtype), share.to(dtype)
        d_states, d_weight, d_bias = map(torch.zeros_like, (states, weight, bias))
        loss = states.new_zeros(())
        # Each block adds a whole [users, width] gradient, so few large blocks beat many small.
        blocks = -(-queries // max(PRODUCT_ROWS, 2 * rows_at_once(len(weight), states.device)))
        step = -(-queries // blocks)
        for start in range(0, queries, step):
            rows = slice(start, start + step)
            error = batch.rule_out_prefixes(torch.addmm(b, x[rows], w.T), rows).softmax(1)
            targets = torch.arange(len(error), device=error.device), batch.targets[rows]
            hit = error[targets]
            loss -= hit.float().clamp(min=1e-30).log() @ share[rows]
            error[targets] = hit - 1  # `scatter_` would copy the block to float32 and back.
            d_states[rows] = error @ w * share[rows, None]
            d_weight += error.T @ shared_x[rows]
            d_bias += (shares[None, rows] @ error)[0]
        ctx.save_for_backward(d_states, d_weight, d_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        return *(gradient * d_loss for gradient in ctx.saved_tensors), None, None
