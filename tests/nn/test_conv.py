import pytest
import torch
from layer_samples import disturbed
from scipy.special import beta
from torch.nn import functional
from torch.testing import assert_close

from pvgenome import geometry, nn

pytestmark = pytest.mark.usefixtures("seeded_doubles")

FAMILIES = ["PV", "Lorentz", "Busemann", "Poincare"]


def fc_of(family, conv, rows=slice(None)):
    """The FC layer with some of the convolution's filters."""
    state = {
        key: value[rows].flatten(1) if value.dim() > 1 else value[rows]
        for key, value in conv.state_dict().items()
        if value.dim()
    }
    outputs, inputs = next(value.shape for value in state.values() if value.dim() == 2)
    fc = getattr(nn, f"{family}Linear")(inputs, outputs, activation="tanh", bias="bias" in state, curvature=0.6)
    fc.load_state_dict(state, strict=False)
    return fc


@pytest.mark.parametrize("axes", [1, 2])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_convolution_is_the_fc_layer_of_each_window(family, axes):
    steps = {"kernel_size": 3, "stride": 2, "padding": 1, "dilation": 2}
    conv = disturbed(getattr(nn, f"{family}Conv{axes}d")(3, 4, **steps, activation="tanh", bias=True, curvature=0.6))
    x = torch.randn(2, 3, *(7, 8)[:axes])

    def windows(x):
        if axes == 2:
            return functional.unfold(x, **steps).mT
        return functional.unfold(x.unsqueeze(2), (1, 3), (1, 2), (0, 1), (1, 2)).mT

    points = windows(x)
    if family == "Poincare":
        tangents = windows(geometry.log0(x.movedim(1, -1), 0.6).movedim(-1, 1))
        points = geometry.exp0(tangents * beta(3 * 3**axes / 2, 0.5) / beta(3 / 2, 0.5), 0.6)
    assert_close(conv(x).flatten(2), fc_of(family, conv)(points).mT)


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_each_group_reads_its_own_channels_as_a_point(family):
    conv = disturbed(
        getattr(nn, f"{family}Conv1d")(4, 6, 3, padding="same", groups=2, activation="tanh", curvature=0.6)
    )
    x = torch.randn(2, 4, 7)
    for group, channels in enumerate(x.chunk(2, dim=1)):
        windows = functional.pad(channels, (1, 1)).unfold(-1, 3, 1).transpose(1, 2).flatten(2)
        rows = slice(3 * group, 3 * group + 3)
        assert_close(conv(x)[:, rows], fc_of(family, conv, rows)(windows).mT)


def test_groups_must_divide_the_channels():
    with pytest.raises(ValueError, match="groups must divide"):
        nn.PVConv2d(4, 6, 3, groups=4)


def test_pooling_between_the_halves_of_a_convolution_equals_pooling_after_it():
    conv = nn.PVConv1d(3, 4, 3, curvature=0.6).requires_grad_(False)
    conv.r.copy_(torch.tensor([1.0, -1.0, 0.5, 2.0]))
    x = torch.randn(2, 3, 22) * torch.rand(2, 1, 22) * 3
    assert_close(conv.to_points(functional.max_pool1d(conv.sinh_distances(x), 4)), functional.max_pool1d(conv(x), 4))
