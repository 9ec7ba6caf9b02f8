import json
from pathlib import Path

import numpy as np
import pytest
from samples import TINY_FLAGS, dna, mutated, write_set
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import pvgenome
from pvgenome.config import MAX_CLASSES
from pvgenome.datasets import locate, read_dataset
from pvgenome.evaluation import _baseline, _discriminant, baseline_verdict
from pvgenome.labels import LabelScheme
from pvgenome.stored import read_metrics


def test_the_discriminant_is_scikit_learns(monkeypatch):
    rng = np.random.default_rng(0)
    truth = rng.choice(4, 300, p=[0.5, 0.3, 0.1, 0.1])
    x = (rng.normal(size=(4, 6))[truth] + rng.normal(size=(300, 6)) @ rng.normal(size=(6, 6))).astype(np.float32)
    monkeypatch.setattr(_discriminant, "_SHRINKAGES", [1.0])
    pieces = [(sparse.csr_array(x[rows]), truth[rows]) for rows in (slice(100), slice(100, None))]
    (fitted,) = _discriminant.discriminants(pieces, np.arange(6), 4)
    want = LinearDiscriminantAnalysis("lsqr", shrinkage=0.5).fit(x, truth).predict(x)
    assert fitted.predict(sparse.csr_array(x)).tolist() == want.tolist()


@pytest.mark.slow
def test_the_kmer_baseline_tells_many_families_apart_although_its_sample_lacks_most(monkeypatch):
    def copies(seeds):
        return [
            (mutated(dna(200, family), 0.1, 100 * seed + family), family) for family in range(100) for seed in seeds
        ]

    dataset = read_dataset(locate(write_set(Path("set"), copies(range(1, 5)), copies([5]), copies([6])), None))
    monkeypatch.setattr(_baseline, "_MOST_KMERS", 200 * 100 * 20)  # 20 rows
    scheme = LabelScheme(classes=dataset.splits["train"].distinct_labels())
    assert _baseline.baselines(dataset, scheme, ["test"], both_strands=True)["test"]["kmer"] > 0.95


@pytest.mark.parametrize(
    ("kmer", "length_gc", "verdict"),
    [
        (0.9, 0.1, "The k-mer baseline beats the network (MCC 0.900 against 0.800)"),
        (0.9, 1.0, "The baseline from length and GC beats the network (MCC 1.000 against 0.800)"),
        (0.8, 0.1, "The k-mer baseline equals the network (MCC 0.800 against 0.800)"),
        (0.7, 0.1, ""),
        (None, None, ""),
    ],
)
def test_a_baseline_that_wins_is_named(kmer, length_gc, verdict):
    assert baseline_verdict({"mcc": 0.8, "kmer_mcc": kmer, "baseline_mcc": length_gc}).split(",")[0] == verdict


@pytest.mark.slow
def test_a_library_of_the_most_classes_trains_and_has_small_metrics(cli):
    rows = [(dna(60, n), f"c{n}") for n in range(MAX_CLASSES)]
    write_set(Path("set"), rows, *([(text + end, label) for text, label in rows[:50]] for end in "AC"))
    arguments = ["--set", "library=true", "--epochs", 1, "--out", "run", *TINY_FLAGS, "--set", "batch_size=500"]
    outcome = cli("train", "--dataset", "set", *arguments)
    assert (outcome.status, len(pvgenome.load("run").classes)) == (0, MAX_CLASSES + 1)
    assert "baseline beats the network" in outcome.out
    assert "baseline beats the network" in Path("run/report.html").read_text()
    assert Path("run/metrics.json").stat().st_size < 1_000_000
    cells = json.loads(Path("run/metrics.json").read_text())["test"]["confusion_cells"]
    assert sum(count for _, _, count in cells) == 50
    assert read_metrics(Path("run"))["test"] == pvgenome.load("run").evaluate("set")
