import copy

import pytest
import torch
from torch import nn

from socialml.nn.norm_relu import norm_relu


def step(layer, norm, x, d_y):
    x = x.clone().requires_grad_()
    y = layer(norm, x)
    gradients = torch.autograd.grad(y, [x, norm.weight, norm.bias], d_y.to(y.dtype))
    return [each.float() for each in (y, *gradients, *norm.buffers())]


@pytest.mark.parametrize("shape", [(4, 32, 8, 8), (3, 5, 3, 1), (2, 7, 1, 1)])
@pytest.mark.parametrize("layout", [torch.channels_last, torch.contiguous_format])
def test_values_gradients_and_statistics_are_torchs_in_float32_rounded(shape, layout):
    torch.manual_seed(0)
    x = (3 * torch.randn(shape) + 5).bfloat16().contiguous(memory_format=layout)
    x[:, 0] = 2  # a constant channel
    d_y, norm = torch.randn(shape).bfloat16(), nn.BatchNorm2d(shape[1])
    nn.init.normal_(norm.weight), nn.init.normal_(norm.bias)
    expected = step(lambda norm, x: norm(x).relu(), copy.deepcopy(norm), x.float(), d_y)
    torch.testing.assert_close(step(norm_relu, norm, x, d_y), expected, rtol=2**-8, atol=1e-3)


@pytest.mark.parametrize(
    "setting", [{"momentum": None}, {"affine": False}, {"track_running_stats": False}]
)
def test_other_kinds_of_batch_norm_work_as_in_torch(setting):  # The first is weight averaging's.
    x, norm = torch.randn(2, 3, 4, 4).bfloat16(), nn.BatchNorm2d(3, **setting)
    assert norm_relu(copy.deepcopy(norm), x).equal(norm(x).relu())


def test_evaluation_reads_the_running_statistics():
    x, norm = torch.randn(2, 3, 4, 4).bfloat16() + 1, nn.BatchNorm2d(3).eval()
    assert norm_relu(norm, x).equal(norm(x).relu())
    assert not norm.running_mean.any()
