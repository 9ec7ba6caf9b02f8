"""A model's methods compute in evaluation mode, and leave the network in the mode that the user chose."""

from pathlib import Path

import pandas as pd
import pytest
import torch
from samples import FILES, dna, write_fasta, write_table

import pvgenome

TEXTS = [dna(80, seed) for seed in range(3)]
GENOME = FILES / "format2/genome.fa"


@pytest.fixture
def model():
    return pvgenome.load(FILES / "format2/scanner", device="cpu")


def set_mixed_modes(network):
    network.train()
    next(network.children()).eval()
    return modes(network)


def modes(network):
    return [module.training for module in network.modules()]


@pytest.mark.parametrize(
    "method",
    [
        lambda model: model.predict(TEXTS),
        lambda model: model.embed(TEXTS),
        lambda model: model.explain(TEXTS[:1], method="ig"),
        lambda model: model.scan(GENOME),
        lambda model: model.relabel(write_fasta("library.fa", enumerate(TEXTS))).table,
        lambda model: pd.json_normalize(
            model.evaluate(write_table(Path("rows.csv"), zip(TEXTS, model.classes, strict=False)))
        ),
    ],
    ids=["predict", "embed", "explain", "scan", "relabel", "evaluate"],
)
def test_a_method_gives_the_same_in_training_mode_and_keeps_that_mode(model, method):
    want, before = method(model), set_mixed_modes(model.network)
    pd.testing.assert_frame_equal(method(model), want)
    assert modes(model.network) == before


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("name", ["predict", "embed", "explain"])
def test_a_lazy_method_keeps_the_mode_between_its_pieces(model, monkeypatch, name, threads):
    monkeypatch.setattr("pvgenome.prediction._predict._CHUNK_RECORDS", 1)
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads if name == "predict" else 1)
    want = list(getattr(model, f"{name}_chunks")(TEXTS))
    pieces = getattr(model, f"{name}_chunks")(TEXTS)
    before = set_mixed_modes(model.network)
    for piece, wanted in zip(pieces, want, strict=True):
        assert modes(model.network) == before
        pd.testing.assert_frame_equal(piece, wanted)
