from collections import Counter
from itertools import product

import pytest
import torch
from Bio.Seq import reverse_complement
from element_samples import EVIDENCE_VARIANTS, PLAIN_PRESETS, with_tables
from samples import TINY, dna
from torch.testing import assert_close

from pvgenome import geometry, nn
from pvgenome.config._resolve import resolve
from pvgenome.model._network import Network
from pvgenome.model._rows import one_hot
from pvgenome.nn import Curvature, Exp0
from pvgenome.sequence._alphabet import encode, padded
from pvgenome.training._optimizer import make_optimizer

VARIANTS = [(preset, {}) for preset in PLAIN_PRESETS] + [
    *EVIDENCE_VARIANTS,
    ("default", {**TINY, "statistics": "frechet", "curvature": "per_layer"}),
    ("default", {**TINY, "readout": "flatten", "norm": "none", "fc": "tangent", "fc_activation": "tanh"}),
    ("poincare", {**TINY, "widths": [8, 8], "residual": "gyro", "fc": "mobius", "head": "ganea"}),
    ("busemann", {**TINY, "lift": True, "fc": "euclidean", "head": "pseudo_busemann"}),
]
FLAT = [("euclidean", {}), ("cnn", {})]  # their batch norm cancels the bias before it
TEXTS = [dna(61, 1), dna(20, 2), dna(30, 3) + "NNN", "N" + dna(46, 4)]


def build(preset, changes, classes=3):
    torch.manual_seed(0)
    return with_tables(Network(resolve(preset, {"window": 64, **changes}).model, classes, classes), TEXTS)


def batch(texts):
    codes, lengths = map(torch.from_numpy, padded([encode(text).tobytes() for text in texts]))
    return one_hot(codes, torch.float64), lengths


def used(preset, changes):
    """In evaluation mode, with planes off the origin and running statistics that have moved."""
    network = build(preset, changes).double().requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.3 * torch.randn_like(parameter) * (parameter.dim() < 2)
    for layer in network.modules():
        if hasattr(layer, "momentum"):
            layer.momentum = 1.0  # after a tenth of the way, the Busemann preset gives every row the same logits
    network(*batch(TEXTS))
    return network.eval()


@pytest.mark.parametrize(("preset", "changes"), VARIANTS)
def test_a_row_depends_neither_on_its_batch_nor_on_its_padding(preset, changes):
    network = used(preset, changes)
    alone = torch.cat([network(batch([text])[0]) for text in TEXTS])
    x, lengths = batch(TEXTS)
    x[1, :, 20:] = 1
    assert_close(network(x, lengths), alone)
    assert (alone[0] - alone[1]).abs().max() > 1e-3


@pytest.mark.parametrize(("preset", "changes"), VARIANTS)
def test_padding_stays_out_of_the_training_statistics(preset, changes):
    network = build(preset, {**changes, "dropout": 0}).double()
    x, lengths = batch(TEXTS)
    assert_close(network(torch.nn.functional.pad(x, (0, 3)), lengths), network(x, lengths))


def test_unknown_bases_are_not_taken_for_padding():
    logits = used("default", {})(*batch([dna(30), dna(30) + "N" * 20]))
    assert (logits[0] - logits[1]).abs().max() > 1e-2


@pytest.mark.parametrize("strand", ["both", "forward"])
def test_only_a_both_strand_network_scores_a_reverse_complement_alike(strand):
    network = used("default", {"strand": strand})
    forward, reverse = network(*batch(TEXTS)), network(*batch(map(reverse_complement, TEXTS)))
    assert torch.allclose(forward, reverse) == (strand == "both")


@pytest.mark.parametrize(("preset", "changes"), [variant for variant in VARIANTS if variant not in FLAT])
def test_every_parameter_gets_a_gradient_at_its_initial_value(preset, changes):
    network = build(preset, changes).double()
    torch.nn.functional.cross_entropy(network(*batch(TEXTS)), torch.tensor([0, 1, 2, 0])).backward()
    assert [name for name, parameter in network.named_parameters() if not parameter.grad.abs().max() > 1e-9] == []


def test_curvatures_are_shared_or_one_a_layer_or_fixed():
    def learned(mode):
        network = build("default", {**TINY, "curvature": mode})
        return list(network.curvatures()), sum("curvature" in name for name, _ in network.named_parameters())

    assert learned("shared") == (["curvature"], 1)
    assert learned("per_layer") == (["curvature_block1", "curvature_block2", "curvature_fc", "curvature_head"], 4)
    assert learned("per_block") == (["curvature_block1", "curvature_block2", "curvature_head"], 3)
    assert learned("fixed") == (["curvature"], 0)
    assert build("euclidean", {}).curvatures() == {}


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_weight_decay_leaves_the_curvature_alone(preset):
    network = build(preset, {})
    optimizer = make_optimizer(network, resolve(preset, {"learning_rate": 0.01}).training)
    before = network.curvatures(), network.head.z.norm()
    for parameter in network.parameters():
        parameter.grad = torch.zeros_like(parameter)
    optimizer.step()
    assert network.curvatures() == before[0]
    assert network.head.z.norm() < before[1]


def test_the_paper_preset_has_the_printed_layers():
    network = build("paper", {"window": 500}, classes=2)
    kinds = [type(layer).__name__ for block in network.blocks for layer in block.children()]
    assert kinds == ["Identity", "PVConv1d", "TangentBatchNorm", "TangentActivation", "PVConv1d"]
    assert (network.blocks[0].conv.z.shape, network.fc.z.shape) == ((32, 4, 9), (528, 32 * 500))
    assert network.fc.activation == "tanh"
    assert [m.K for m in network.modules() if isinstance(m, Curvature)] == [pytest.approx(-0.5)]


def test_an_hcnn_block_adds_its_input_from_the_second_block_on():
    network, lengths = used("hcnn-s", {}), torch.tensor([30, 30])
    for index, block in enumerate(network.blocks):
        x = torch.randn(2, 32 if index else 4, 30, dtype=torch.float64)
        body = block.second_norm(block.second_conv(block.norm(block.conv(x)).relu()))
        assert_close(block(x, lengths)[0], (x + body if index else body).relu())


@pytest.mark.parametrize(
    ("changes", "lifts"),
    [
        ({}, ["blocks.0.lift"]),
        ({"fc": "euclidean"}, ["blocks.0.lift", "head_lift"]),
        ({"conv": "euclidean"}, ["fc_lift"]),
        ({"conv": "euclidean", "fc": "euclidean"}, ["head_lift"]),
    ],
)
def test_the_lift_stands_wherever_ordinary_values_enter_a_hyperbolic_layer(changes, lifts):
    lifted, plain = (used("default", {**TINY, **changes, "lift": lift}) for lift in (True, False))
    assert [name for name, layer in lifted.named_modules() if isinstance(layer, Exp0)] == lifts
    plain.load_state_dict(lifted.state_dict(), strict=False)
    assert not torch.allclose(lifted(*batch(TEXTS)), plain(*batch(TEXTS)))


def test_the_spectrum_counts_the_kmers_of_both_strands_and_of_both_ends():
    spectrum, text = build("library", {"spectrum": 2}).spectrum.double().eval(), "ACGGTNACCTTGAGGATCCAAT" + dna(30)
    strands = [text, reverse_complement(text)]

    def roots(pieces, size):
        found = Counter(piece[at : at + size] for piece in pieces for at in range(len(piece)))
        counts = torch.tensor([found["".join(kmer)] for kmer in product("ACGT", repeat=size)], dtype=torch.float64)
        return (counts / counts.sum()).sqrt()

    whole, ends = spectrum(*batch([text, dna(64)]))[0].split([16, 256])
    assert_close(whole / whole.norm(), roots(strands, 2))
    assert_close(ends / ends.norm(), roots([strand[:12] for strand in strands], 4))


def test_paper_code_is_the_released_network_and_tells_an_unknown_base_from_padding():
    torch.manual_seed(0)
    network = Network(resolve("paper-code", {"window": 50}).model, 2).eval()
    convs = [layer for layer in network.modules() if isinstance(layer, nn.PVConv1d)]
    assert [tuple(conv.z.shape) for conv in convs] == [(32, 5, 1), *[(32, 32, 9)] * 6]
    assert [conv.bias is not None and 0.008 < conv.z.std() < 0.012 for conv in convs] == [True] * 7
    assert (network.fc[0].weight.shape, network.curvatures()) == ((528, 32 * 50), {"curvature": pytest.approx(-1)})

    codes = torch.randint(5, (3, 50), dtype=torch.uint8)
    x = convs[0](torch.nn.functional.one_hot(codes.long(), 5).float().mT)
    for block in network.blocks:
        x = block.activation(block.second_conv(block.norm(block.conv(x))))
    assert_close(network(codes), network.head(geometry.exp0(network.fc[0](x.flatten(1)), 1.0)), rtol=1e-4, atol=1e-8)
    codes[:, 40:] = 4
    assert not torch.equal(network(codes), network(codes, torch.full((3,), 40)))
    assert network.first_filters().shape == (32, 4, 9)
