import pytest
import torch

from socialml.nn.elu import elu


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_values_and_gradients_are_torchs(dtype):
    spread = torch.logspace(-8, 2, 500)
    x = torch.cat([-spread, torch.zeros(1), spread]).to(dtype).requires_grad_()
    ours, theirs = elu(x), torch.nn.functional.elu(x)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=1e-7)
    slopes = (torch.autograd.grad(y.sum(), x)[0] for y in (ours, theirs))
    torch.testing.assert_close(*slopes, rtol=0, atol=2e-7)


def test_a_diverged_input_stays_visible():
    assert elu(torch.tensor([torch.nan])).isnan().all()
