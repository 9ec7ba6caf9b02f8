import numpy as np
import pytest
import torch
from samples import dna, mutated

from pvgenome._track_layout import GENOME_BIN_SIZE, GENOME_TRACKS
from pvgenome.model import load_model
from pvgenome.sequence import encode
from pvgenome.training import segmenter_examples, train_segmenter

pytestmark = pytest.mark.slow


def examples(model, seed):
    """Of random DNA with 40 copies of a family of its own, which only their number betrays."""
    family = dna(640, seed)
    text = "".join(dna(1600, f"{seed} {copy}") + mutated(family, 0.03, copy) for copy in range(40))
    truth = np.tile(np.arange(2240) >= 1600, 40)
    return segmenter_examples(encode(text), truth, np.ones(len(text), np.uint8), (model, model))


def test_a_segmenter_learns_from_one_genome_to_find_the_repeats_of_another(te_model, monkeypatch):
    monkeypatch.setattr("pvgenome.training._segmenter_task._STEPS", 30)
    model = load_model(te_model.path)
    segmenter, other = train_segmenter([[examples(model, 1)]], 0, progress=False).eval(), examples(model, 2)
    assert len(other) * GENOME_BIN_SIZE == 40 * 2240
    with torch.no_grad():
        logits = segmenter(torch.from_numpy(other[None, :, : len(GENOME_TRACKS)].astype(np.float32)))[0]
    assert ((logits > 0).numpy() == other[:, -2]).mean() > 0.95
