"""After a convolution, a layer reads the right axis or refuses to guess."""

import pytest
import torch
from layer_samples import CHANNELS_FIRST
from torch.testing import assert_close

from pvgenome import nn

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.parametrize("name", CHANNELS_FIRST)]


def made(name, **options):
    arguments = [3] if "Norm" in name else [nn.DirectActivation("relu")] if "Residual" in name else []
    return getattr(nn, name)(*arguments, **options)


def channels_last(name, **options):
    return made(name.removesuffix("1d").rstrip("_"), **options)


def test_the_1d_form_takes_each_position_for_a_point(name):
    x = torch.randn(4, 3, 5, generator=torch.Generator().manual_seed(0))
    assert_close(made(name)(x), channels_last(name, dim=-1)(x.mT).mT)
    assert_close(made(name)(x[..., 0]), channels_last(name)(x[..., 0]))


def test_an_axis_that_may_be_the_positions_is_never_assumed(name):
    with pytest.raises(ValueError, match="pass dim=1"):
        channels_last(name)(torch.ones(4, 3, 3))


def test_no_layer_is_silent_after_a_convolution(name):
    with pytest.raises(ValueError, match="After a convolution"):
        channels_last(name)(nn.PVConv1d(4, 3, 3)(torch.ones(2, 4, 8)))
