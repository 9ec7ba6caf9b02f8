"""Every layer that the config offers trains, is saved, loads and predicts."""

from typing import get_args

import pandas as pd
import pytest
from samples import TINY_FLAGS, dna, onehot

import pvgenome
from pvgenome.config._schema import ModelConfig

KEYS = ["conv", "norm", "activation", "residual", "fc", "head", "curvature"]
CHOICES = {key: get_args(ModelConfig.model_fields[key].annotation) for key in KEYS} | {"lift": ["false", "true"]}
# Each run takes the next value of every key, so that few runs cover them all.
RUNS = [
    [f"{key}={values[run % len(values)]}" for key, values in CHOICES.items()]
    for run in range(max(map(len, CHOICES.values())))
]


@pytest.fixture
def gc_set(motif_set, tmp_path):
    """One class has only G and C. Any working network learns that in three epochs, as it does not a motif."""
    (folder := tmp_path / "set").mkdir()
    for path in motif_set.glob("*.csv"):
        rows = pd.read_csv(path)
        rows.loc[rows.label == "motif", "sequence"] = rows.sequence.str.translate(str.maketrans("AT", "GC"))
        rows.to_csv(folder / path.name, index=False)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("settings", RUNS, ids=" ".join)
def test_a_choice_goes_through_the_same_commands(cli, gc_set, settings):
    flags = [part for setting in [*settings, "widths=[8,8]"] for part in ("--set", setting)]
    if {"conv=busemann", "activation=inner"} <= set(settings):
        assert cli("train", "--dataset", gc_set, *TINY_FLAGS, *flags).refused("ReLU", "nonlinearity=tanh")
        flags += ["--set", "nonlinearity=tanh"]
    assert cli("train", "--dataset", gc_set, "--epochs", 3, "--out", "run", *TINY_FLAGS, *flags).status == 0
    history = pd.read_csv("run/history.csv")
    model = pvgenome.load("run")
    assert model.evaluate(gc_set, split="valid")["mcc"] == pytest.approx(history.valid_mcc.max())
    # The fused float32 path of prediction agrees with the trained layers in plain float64.
    reference = pvgenome.load("run").network.double()
    reference.fused = False
    want = reference(onehot(dna(50)).double()).softmax(-1)[0].tolist()
    assert model.predict([dna(50)]).filter(regex="^p_").iloc[0].tolist() == pytest.approx(want, abs=1e-5)
    assert history.valid_mcc.max() > 0.9
