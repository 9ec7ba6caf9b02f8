"""The ranking scores and the paired interval, against scikit-learn and SciPy."""

import json

import numpy as np
import pytest
from scipy.stats import bootstrap
from sklearn.metrics import average_precision_score, matthews_corrcoef, roc_auc_score

import pvgenome
from pvgenome.evaluation._evaluate import compared


def test_auroc_and_average_precision_are_those_of_scikit_learn():
    model, rows = pvgenome.load("SINE-families-2d"), pvgenome.load_dataset("SINE-families").sample(150, random_state=0)
    rows.to_csv("rows.csv", index=False)
    scores, table = model.evaluate("rows.csv"), model.predict(rows.sequence)
    for key, judge in (("auroc", roc_auc_score), ("average_precision", average_precision_score)):
        expected = {name: judge(rows.label == name, table[f"p_{name}"]) for name in set(rows.label)}
        found = {name: row[key] for name, row in scores["classes"].items() if row[key] is not None}
        assert found == pytest.approx(expected, abs=1e-5)
        assert scores[key] == pytest.approx(np.mean(list(expected.values())), abs=1e-5)


def test_the_paired_interval_is_that_of_scipy_however_each_model_numbers_the_classes():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=400)
    first = np.where(rng.random(400) < 0.3, rng.integers(3, size=400), truth)
    second = np.where(rng.random(400) < 0.1, rng.integers(3, size=400), first)

    def mcc(*labels):
        """scikit-learn's is too slow for the resamples that tell a 95% interval from a 90% one."""
        true, called = (np.bincount(own) / 400 for own in labels)
        return (np.equal(*labels).mean() - true @ called) / np.sqrt((1 - true @ true) * (1 - called @ called))

    def difference(truth, first, second):
        return mcc(truth, first) - mcc(truth, second)

    found = compared(truth, first, 2 - truth, 2 - second)
    options = {"paired": True, "vectorized": False, "n_resamples": 5000, "method": "percentile", "random_state": 0}
    expected = bootstrap((truth, first, second), difference, **options).confidence_interval
    assert found["difference"] == pytest.approx(matthews_corrcoef(truth, first) - matthews_corrcoef(truth, second))
    assert found["difference_interval"] == pytest.approx(list(expected), abs=0.005)
    assert found["only_this_right"] - found["only_other_right"] == (first == truth).sum() - (second == truth).sum()


@pytest.mark.slow
def test_a_file_that_the_other_model_learned_from_gives_only_its_test_rows(cli, librarian, te_model):
    library = te_model.path.parent.parent / "library.fa"
    found = json.loads(
        cli("evaluate", "--dataset", library, "--model", librarian.path, "--against", te_model.path, "--json").out
    )
    assert found["rows"] == te_model.info["data"]["rows"]["test"]
    assert found["other_mcc"] == pytest.approx(te_model.evaluate(library)["mcc"])
