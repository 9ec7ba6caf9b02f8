import pytest
import torch

from pvgenome.config import resolve
from pvgenome.model import Network, Substitutions
from pvgenome.model._blocks import Block

SMALL = {"widths": [16], "kernels": [11], "pools": [64], "fc_width": 8, "window": 4096}


def network_of(**changes):
    torch.manual_seed(0)
    return Network(resolve("default", SMALL | changes).model, 3).eval()


@pytest.mark.parametrize(
    ("length", "changes"),
    [
        (640, {}),
        (601, {"spectrum": 3, "pools": [4096]}),
        (533, {"spectrum": 4, "strand": "forward", "pools": [13], "kernels": [27], "readout": "flatten"}),
        (577, {"conv": "lorentz", "widths": [8, 8], "kernels": [9, 3], "pools": [16, 2], "residual": "sum"}),
        (577, {"conv": "busemann", "lift": True, "nonlinearity": "tanh"}),
        (577, {"conv": "euclidean", "norm": "batch"}),
        (577, {"conv": "poincare"}),
    ],
)
@pytest.mark.parametrize(
    ("dtype", "tolerance"), [(torch.float64, 1e-9), pytest.param(torch.float32, 1e-5, marks=pytest.mark.slow)]
)
@torch.no_grad()
def test_the_logits_are_those_of_the_whole_changed_row(length, changes, dtype, tolerance):
    network, row = network_of(**changes).to(dtype), torch.randint(4, (length,), dtype=torch.uint8)
    row[100:103] = 4
    positions, bases = torch.arange(length), (row + torch.randint(1, 4, (length,), dtype=torch.uint8)) % 4
    rows = row.repeat(length, 1)
    rows[positions, positions] = bases
    want = network(rows)
    assert want.std(0).min() > 1e-5
    torch.testing.assert_close(Substitutions(network, row).logits(positions, bases), want, rtol=0, atol=tolerance)


@torch.no_grad()
def test_a_substitution_reads_as_few_bases_in_a_long_row_as_in_a_short_one(monkeypatch):
    network, read, convolve = network_of(spectrum=3), [], Block.conv_and_pool
    variants = [Substitutions(network, torch.randint(4, (length,), dtype=torch.uint8)) for length in (600, 4000)]
    monkeypatch.setattr(
        Block, "conv_and_pool", lambda self, x, *rest: read.append(x.numel()) or convolve(self, x, *rest)
    )
    for variant in variants:
        variant.logits(torch.tensor([300]), torch.tensor([2], dtype=torch.uint8))
    assert read == [40] * 4
