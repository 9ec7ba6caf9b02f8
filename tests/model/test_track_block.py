import pytest
import torch
from torch.testing import assert_close

from pvgenome.config import resolve
from pvgenome.model import Network, Tracks

BINS = [1, 5, 2, 1, 9]


def network_of(**changes):
    """In evaluation mode, with planes off the origin and running statistics that have moved."""
    network = Network(resolve("TEs", {"widths": [4], "evidence_width": 6, **changes}).model, 3, 3).requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.3 * torch.randn_like(parameter) * (parameter.dim() < 2)
    network.track_block(torch.rand(sum(BINS), network.evidence.width), torch.tensor(BINS))
    return network.eval()


@pytest.mark.usefixtures("seeded_doubles")
@pytest.mark.parametrize("changes", [{}, {"lift": True}, {"conv": "euclidean", "norm": "batch"}])
def test_packed_rows_give_what_the_layers_give_each_row_alone(changes):
    network = network_of(**changes)
    block, tracks = network.track_block, torch.rand(sum(BINS), network.evidence.width)
    alone = [block.activation(block.norm(block.conv(row.T.unsqueeze(0))))[0] for row in tracks.split(BINS)]
    pooled = [torch.cat([y.amax(1), y.sum(1) / y.shape[1] ** 0.5]) for y in alone]
    assert_close(block(tracks, torch.tensor(BINS)), torch.stack(pooled))


@pytest.mark.usefixtures("seeded_doubles")
@pytest.mark.parametrize(("kind", "track"), [("dna", 0), ("protein", 3), ("structure", -1)])
def test_a_network_reads_only_its_kinds_of_evidence(kind, track):
    def reads(kinds):
        network, codes = network_of(evidence=kinds), torch.zeros(1, 50, dtype=torch.uint8)
        blank = torch.zeros(1, network.evidence.width, dtype=torch.uint8)
        marked = blank.clone()
        marked[0, track] = 100
        return not torch.equal(*(network(codes, tracks=Tracks(x, torch.tensor([1]))) for x in (blank, marked)))

    assert reads([kind])
    assert not reads([other for other in ("dna", "protein", "structure") if other != kind])
