"""ELU through `exp`. On a CPU, torch's own goes through `expm1`, which is ten times as slow."""

from typing import Any

import torch
from torch import Tensor, nn


class ELU(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return elu(x)


def elu(x: Tensor) -> Tensor:
    """Within 1e-7 of torch's. Half precisions would lose all the digits of a small input."""
    return _Elu.apply(x) if x.is_cpu and x.dtype == torch.float32 else nn.functional.elu(x)


class _Elu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        slope = x.clamp(max=0).exp_()
        ctx.save_for_backward(slope)
        return (slope - 1).clamp_(min=x)

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> Tensor:  # type: ignore[override]
        return d_y * ctx.saved_tensors[0]
