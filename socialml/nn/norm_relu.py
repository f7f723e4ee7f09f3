"""Batch normalisation and ReLU as one layer, for training images in bfloat16 on a CPU.

Apart, the two take as long as a DenseNet's convolutions, since each reads and writes every value
several times. numba has no bfloat16, so the kernels see its bits: the upper half of a float32's.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from socialml.nn.kernels import Array, as_array, compiled

_PIXELS_A_ROW = 16  # so that the inner loops are long, however few the channels


def norm_relu(norm: nn.Module, x: Tensor) -> Tensor:
    """x: [images, channels, height, width]"""
    is_quick = x.is_cpu and x.dtype == torch.bfloat16 and x.numel() > x.shape[1]
    is_plain = type(norm) is nn.BatchNorm2d and norm.affine and norm.track_running_stats
    if not (is_quick and is_plain and norm.training and norm.momentum is not None):
        return norm(x).relu_()
    return _NormReLU.apply(x, norm.weight, norm.bias, norm)


class _NormReLU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, norm: Any) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        y, rows, count = torch.empty_like(x), _rows(x), x.numel() // len(weight)
        mean, square = _by_channel(_moments(rows), len(weight)) / count
        variance = np.maximum(square - mean**2, 0)
        norm.running_mean.lerp_(torch.from_numpy(mean).float(), norm.momentum)
        unbiased = torch.from_numpy(variance * count / (count - 1)).float()
        norm.running_var.lerp_(unbiased, norm.momentum)
        norm.num_batches_tracked += 1
        spread = np.sqrt(variance + norm.eps)
        scale = as_array(weight) / spread
        ctx.statistics = mean, spread, scale, as_array(bias) - mean * scale
        _normalise(rows, _along(rows, *ctx.statistics[2:]), _rows(y))
        ctx.save_for_backward(x)
        return y

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (x,), (mean, spread, scale, shift) = ctx.saved_tensors, ctx.statistics
        d_x, rows, count = torch.empty_like(x), _rows(x), x.numel() // len(mean)
        d_rows = _rows(d_y.contiguous(memory_format=torch.channels_last))
        sums = _gradient_sums(rows, d_rows, _along(rows, scale, shift, mean))
        d_bias, d_weight = _by_channel(sums, len(mean)) / [np.ones_like(spread), spread]
        slope = -scale * d_weight / spread / count
        terms = _along(rows, scale, shift, slope, -scale * d_bias / count - slope * mean)
        _gradient(rows, d_rows, terms, _rows(d_x))
        return d_x, torch.from_numpy(d_weight).float(), torch.from_numpy(d_bias).float(), None


def _rows(x: Tensor) -> Array:
    """A channels-last tensor's bits, in rows of a few whole pixels."""
    pixels = math.gcd(x.numel() // x.shape[1], _PIXELS_A_ROW)
    bits = x.detach().permute(0, 2, 3, 1).view(torch.uint16).numpy()
    return bits.reshape(-1, pixels * x.shape[1])


def _along(rows: Array, *by_channel: Array) -> Array:
    return np.tile(np.array(by_channel, np.float32), rows.shape[1] // len(by_channel[0]))


def _by_channel(sums: Array, channels: int) -> Array:
    return sums.reshape(len(sums), -1, channels).sum(1)


@compiled
def _value(bits: np.uint16) -> np.float32:
    return np.uint32(np.uint32(bits) << 16).view(np.float32)


@compiled
def _bits(value: np.float32) -> np.uint16:
    """Rounded to the nearest, and halves to even."""
    whole = np.float32(value).view(np.uint32)
    return np.uint16(np.uint32(whole + 0x7FFF + ((whole >> 16) & 1)) >> 16)


@compiled
def _moments(x: Array) -> Array:
    sums = np.zeros((2, x.shape[1]))
    for row in range(len(x)):
        for k in range(x.shape[1]):
            value = _value(x[row, k])
            sums[0, k] += value
            sums[1, k] += value * value
    return sums


@compiled
def _normalise(x: Array, terms: Array, y: Array) -> None:
    for row in range(len(x)):
        for k in range(x.shape[1]):
            y[row, k] = _bits(max(_value(x[row, k]) * terms[0, k] + terms[1, k], np.float32(0)))


@compiled
def _gradient_sums(x: Array, d_y: Array, terms: Array) -> Array:
    sums = np.zeros((2, x.shape[1]), np.float32)
    for row in range(len(x)):
        for k in range(x.shape[1]):
            value = _value(x[row, k])
            passed = _value(d_y[row, k]) * np.float32(value * terms[0, k] + terms[1, k] > 0)
            sums[0, k] += passed
            sums[1, k] += passed * (value - terms[2, k])
    return sums


@compiled
def _gradient(x: Array, d_y: Array, terms: Array, d_x: Array) -> None:
    for row in range(len(x)):
        for k in range(x.shape[1]):
            value = _value(x[row, k])
            passed = _value(d_y[row, k]) * np.float32(value * terms[0, k] + terms[1, k] > 0)
            d_x[row, k] = _bits(passed * terms[0, k] + value * terms[2, k] + terms[3, k])
